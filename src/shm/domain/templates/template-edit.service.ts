import { Injectable } from '@nestjs/common';
import { computeHash } from '../../../common/hash.js';
import {
  type Attempt,
  buildEffects,
  classifyReplacement,
  computeDiff,
  type Draft,
  type Subject,
  type VerificationResult,
} from '../../../plan/index.js';
import { Vault } from '../../../store/vault.js';
import { requireExactlyOne, ToolError } from '../../../toolkit/index.js';
import { isBackup, TEMPLATE_ID, TemplateRepository } from '../../api/template.repository.js';
import { OperatorTextScrubber } from '../operator-text.scrubber.js';
import { diffLines } from './line-diff.js';

export interface TemplateEditRequest {
  id: string;
  body?: string;
  restore_from?: string;
  allow_empty: boolean;
}

export interface TemplateChange {
  id: string;
  sha256: string;
  oldSha256: string;
}

export type TemplateDraft = Draft<TemplateChange, string>;

const BACKUP_KIND = 'template';

@Injectable()
export class TemplateEditService {
  constructor(
    private readonly templates: TemplateRepository,
    private readonly scrubber: OperatorTextScrubber,
    private readonly vault: Vault,
  ) {}

  async draftChange({ id, body, restore_from, allow_empty }: TemplateEditRequest): Promise<TemplateDraft> {
    requireExactlyOne({ body, restore_from }, 'body', 'restore_from');
    if (!TEMPLATE_ID.test(id) || id.includes('\0'))
      throw new ToolError('invalid_input', `id=${JSON.stringify(id)} is not a template id`);
    if (isBackup(id) || /^bak[-_/]|\/bak-/.test(id))
      throw new ToolError(
        'invalid_input',
        `id=${JSON.stringify(id)} is a backup copy, which SHM does not run`,
      );

    const replacement = body ?? (await this.loadBackupBody(id, restore_from));
    if (replacement === '0') throw new ToolError('invalid_input', 'SHM would store body="0" as an empty one');
    if (replacement.trim() === '' && !allow_empty)
      throw new ToolError('invalid_input', 'body is blank; pass allow_empty=true if that is intended');
    return this.draftReplacement(id, replacement);
  }

  async performWrite({ change }: Attempt<TemplateChange>, data: string): Promise<void> {
    await this.templates.updateBody(change.id, data);
  }

  async verifyWrite({
    change: { id, sha256, oldSha256 },
  }: Attempt<TemplateChange>): Promise<VerificationResult> {
    const template = await this.templates.findById(id);
    const current = template && measureBody(template.data ?? '');
    return {
      effect: classifyReplacement(current?.sha256, oldSha256, sha256),
      observed: { id, exists: current !== null, ...current },
    };
  }

  async draftUndo({ change: { id }, backup }: Attempt<TemplateChange>): Promise<TemplateDraft> {
    return this.draftReplacement(id, await this.loadBackupBody(id, backup));
  }

  private async draftReplacement(requestedId: string, body: string): Promise<TemplateDraft> {
    const template = await this.templates.findById(requestedId);
    if (!template)
      throw new ToolError(
        'target_not_found',
        `There is no such template: id=${JSON.stringify(requestedId)}. This tool does not create templates`,
      );
    const { id } = template;
    const old = template.data ?? '';
    const [scrubbedOld, scrubbedNew] = [this.scrubber.scrubText(old), this.scrubber.scrubText(body)];
    const [before, after] = [measureBody(old), measureBody(body)];
    const subject: Subject = { system: 'shm', type: 'template', id, name: id };
    return {
      target: { system: 'shm', id },
      locks: [`shm:template:${id}`],
      before: { id, exists: true, ...before },
      after: { id, ...after },
      diff: [...computeDiff(before, after), ...diffLines(scrubbedOld.text, scrubbedNew.text)],
      documents: [{ name: `template ${id}`, before: old, after: body, replacesDiff: true }],
      sideEffects: [
        body.trim() === '' && 'Tasks that use it will send nothing, and may still report SUCCESS.',
        scrubbedNew.found.length < scrubbedOld.found.length &&
          'The old body holds credentials that the new one lacks, and what needs them will fail.',
        scrubbedNew.found.length > 0 && 'The new body holds credentials, which are masked.',
        'SHM does not check the syntax, and uses the new body at once, for every client.',
      ].filter((effect) => effect !== false),
      undo: {
        possible: true,
        note: 'Undoing restores the old body. What the new one has done or sent stays.',
      },
      subjects: [subject],
      effects: buildEffects({
        subject,
        descriptions: [{ codeChanged: 'It changes a template, which can run code and move money.' }],
      }),
      change: { id, sha256: after.sha256, oldSha256: before.sha256 },
      payload: body,
      backup: { kind: BACKUP_KIND, target: id, payload: old },
    };
  }

  private async loadBackupBody(id: string, reference = ''): Promise<string> {
    const backup = await this.vault.findItem<string>(reference, BACKUP_KIND, id);
    if (!backup)
      throw new ToolError(
        'target_not_found',
        `There is no such backup of template id=${JSON.stringify(id)}: ${JSON.stringify(reference)}`,
      );
    return backup.payload;
  }
}

function measureBody(body: string): { bytes: number; lines: number; sha256: string } {
  return { bytes: Buffer.byteLength(body), lines: body.split('\n').length, sha256: computeHash(body) };
}

import { Injectable } from '@nestjs/common';
import { countBy } from 'es-toolkit';
import { OutputBudget, paginateRows, type ReadContext, toPaging } from '../../../toolkit/index.js';
import { isBackup, TemplateRepository } from '../../api/template.repository.js';
import { OperatorTextScrubber } from '../operator-text.scrubber.js';
import type { TemplateResult } from './template.schema.js';
import { splitLines, splitSegments, type TextPosition } from './text-page.js';

export interface TemplateQuery extends TextPosition {
  id?: string;
  search?: string;
  include_backups: boolean;
  limit: number;
}

const ZERO_SCRUB_COUNTS = { jwt: 0, named_assignment: 0, opaque_run: 0, telegram_bot: 0, url_credentials: 0 };

@Injectable()
export class TemplateReadService {
  constructor(
    private readonly budget: OutputBudget,
    private readonly templates: TemplateRepository,
    private readonly scrubber: OperatorTextScrubber,
  ) {}

  async readTemplates(context: ReadContext, query: TemplateQuery): Promise<TemplateResult> {
    if (query.id === undefined) return { template: null, list: await this.listTemplates(context, query) };
    return this.readBody(context, query.id, query);
  }

  private async listTemplates(
    context: ReadContext,
    { search = '', include_backups, limit, offset }: TemplateQuery,
  ): Promise<TemplateResult['list']> {
    const { rows: names, total } = await this.templates.listNames();
    const matching = names.filter(
      (id) => (include_backups || !isBackup(id)) && id.toLowerCase().includes(search.toLowerCase()),
    );
    const page = paginateRows(matching, { limit, offset });
    if (page.rows.some(isBackup))
      context.addWarning('backup_copies_listed', 'Some of these are backup copies, not live templates.');
    return {
      declared_items: total,
      total_names: names.length,
      backups: names.filter(isBackup).length,
      matched: matching.length,
      returned: page.rows.length,
      ...toPaging(page, { limit, offset }),
      templates: page.rows.map((id) => ({ id, kind: getTemplateKind(id) })),
    };
  }

  private async readBody(context: ReadContext, id: string, position: TextPosition): Promise<TemplateResult> {
    const template = await this.templates.findById(id);
    if (!template) {
      context.addWarning('template_not_found', `There is no such template: id=${JSON.stringify(id)}.`);
      return { template: null, list: null };
    }
    const stored = template.data ?? '';
    const { text, found } = this.scrubber.scrubText(stored);
    if (stored.trim() === '')
      context.addWarning('template_body_empty', 'The template exists, but has no text.');
    if (found.length > 0)
      context.addWarning(
        'secrets_scrubbed',
        'Secrets were removed, so do not write this text back as it is.',
      );

    const lines = splitLines(text);
    const settings = this.scrubber.maskJson(template.settings);
    const segments = splitSegments(lines, position);
    return this.budget.renderLargestPrefix(context, segments, (shown, pageContext) => {
      const next = segments[shown.length]?.start;
      if (next)
        pageContext.addWarning(
          'truncated',
          'This is a part of the body; the call in `next` returns the rest.',
        );
      return {
        template: {
          id: template.id,
          kind: getTemplateKind(template.id),
          settings,
          bytes: Buffer.byteLength(stored),
          lines: lines.length,
          scrubbed: {
            removed: found.length,
            by_shape: { ...ZERO_SCRUB_COUNTS, ...countBy(found, getCounterName) },
          },
          offset: position.offset,
          next_offset: next?.offset ?? null,
          next_column: next?.column ?? null,
          body: shown.map((segment) => segment.text).join(''),
        },
        next: next
          ? [{ tool: 'template_read', arguments: { id, ...next }, why: 'The rest of the body.' }]
          : [],
        list: null,
      };
    });
  }
}

function getTemplateKind(id: string): 'backup' | 'live' {
  return isBackup(id) ? 'backup' : 'live';
}

/** A field with "key" in its name would be masked. */
function getCounterName(patternName: string): string {
  return patternName === 'private_key' ? 'pem_block' : patternName;
}

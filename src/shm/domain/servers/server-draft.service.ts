import { Injectable } from '@nestjs/common';
import { pick } from 'es-toolkit';
import { type Attempt, buildEffects, type Draft, type Subject } from '../../../plan/index.js';
import { Vault } from '../../../store/vault.js';
import { ToolError } from '../../../toolkit/index.js';
import { EventRepository } from '../../api/event.repository.js';
import {
  type RowOperation,
  type ServerColumns,
  ServerRepository,
  type ServerResource,
} from '../../api/server.repository.js';
import { describeRoutingImpact } from './routing-impact.js';
import { classifyRowEdit } from './server-effects.js';
import { createRowDocument, diffColumns, maskColumns } from './server-view.js';
import { hashColumns, type RowChange, ServerWriteService } from './server-write.service.js';

export type ServerDraft = Draft<RowChange, ServerColumns>;

const UNDO: Record<RowOperation, Draft['undo']> = {
  create: { possible: true, note: 'Undoing deletes it, unless it has come into use.' },
  update: {
    possible: true,
    note: 'Undoing restores the old values. Tasks that ran meanwhile are not run again.',
  },
  delete: { possible: false, note: 'A new one would get another id. A private backup keeps its values.' },
};

@Injectable()
export class ServerDraftService {
  constructor(
    private readonly rows: ServerWriteService,
    private readonly servers: ServerRepository,
    private readonly events: EventRepository,
    private readonly vault: Vault,
  ) {}

  /** `edit` receives the current row, and returns the columns to write. */
  async draftEdit(
    noun: ServerResource,
    verb: RowOperation,
    id: number | undefined,
    edit: (old: ServerColumns) => ServerColumns,
  ): Promise<ServerDraft> {
    const [rows, servers, groups, events] = await Promise.all([
      this.servers.listEditableRows(noun),
      this.servers.listAll(),
      this.servers.listGroups(),
      this.events.listRoutes(),
    ]);
    const before = verb === 'create' ? {} : rows.find((row) => row.id === id)?.columns;
    if (!before) throw new ToolError('target_not_found', `There is no such ${noun}: ${noun}_id=${id}`);
    const after = edit(before);
    const written = Object.keys(after) as (keyof ServerColumns)[];
    const rowEdit = { noun, verb, id, before, after };
    const routing = { servers, groups, events };
    const sideEffects = describeRoutingImpact(rowEdit, routing);
    const name = before.name ?? after.name ?? `${noun} ${id}`;
    // SHM assigns a new row's id, so until then its name identifies it.
    const subject: Subject = {
      system: 'shm',
      type: noun === 'server' ? 'server' : 'server_group',
      id: id ?? name,
      name,
    };
    return {
      target: { system: 'shm', id },
      locks: ['shm:servers'],
      before: { kind: noun, id, exists: verb !== 'create', ...maskColumns(before) },
      after: { action: `${verb}_${noun}`, exists: verb !== 'delete', ...maskColumns(after) },
      diff: verb === 'delete' ? [{ path: 'exists', from: true, to: false }] : diffColumns(before, after),
      documents: verb === 'delete' ? [] : [createRowDocument(`${noun} ${name}`, before, after)],
      preconditions: {
        row: hashColumns(before),
        consequences: sideEffects,
        namesakes: rows.filter(({ columns }) => columns.name === after.name).map((row) => row.id),
      },
      sideEffects,
      undo: UNDO[verb],
      subjects: [subject],
      effects: buildEffects({ subject, descriptions: classifyRowEdit(rowEdit, routing) }),
      change: {
        noun,
        verb,
        id: id ?? Math.max(0, ...rows.map((row) => row.id)),
        written,
        sha256: hashColumns(after),
        oldSha256: hashColumns(pick(before, written)),
      },
      payload: after,
      backup: verb === 'create' ? undefined : { kind: noun, target: String(id), payload: before },
    };
  }

  async draftUndo({ change, backup = '' }: Attempt<RowChange>): Promise<ServerDraft> {
    const { noun, verb, id, written } = change;
    if (verb === 'create') {
      const created = await this.rows.findChangedRow(change);
      if (!created)
        throw new ToolError(
          'target_not_found',
          `The created ${noun} (${noun}_id above ${id}) has since been changed or deleted`,
        );
      return this.draftEdit(noun, 'delete', created.id, () => ({}));
    }
    const old = await this.vault.findItem<ServerColumns>(backup, noun, String(id));
    if (!old) throw new ToolError('not_reversible', `The backup of ${noun}_id=${id} no longer exists`);
    return this.draftEdit(noun, 'update', id, () => pick(old.payload, written));
  }
}

import { Injectable } from '@nestjs/common';
import { isEmptyObject, pick } from 'es-toolkit';
import { computeHash } from '../../../common/hash.js';
import { classifyReplacement, type VerificationResult } from '../../../plan/index.js';
import {
  type EditableRow,
  type RowOperation,
  type ServerColumns,
  ServerRepository,
  type ServerResource,
} from '../../api/server.repository.js';
import { maskColumns } from './server-view.js';

export interface RowChange {
  noun: ServerResource;
  verb: RowOperation;
  /** For a creation, the highest id before it. */
  id: number;
  written: (keyof ServerColumns)[];
  /** Of the written columns' new values. */
  sha256: string;
  /** Of their old values. */
  oldSha256: string;
}

/** Writes servers and their groups, and verifies the result. */
@Injectable()
export class ServerWriteService {
  constructor(private readonly servers: ServerRepository) {}

  writeRow({ noun, verb, id }: RowChange, columns: ServerColumns): Promise<void> {
    return this.servers.writeRow(noun, verb, { id, columns });
  }

  async findChangedRow(change: RowChange): Promise<EditableRow | undefined> {
    return selectChangedRow(await this.servers.listEditableRows(change.noun), change);
  }

  async verifyChange(change: RowChange): Promise<VerificationResult> {
    const { noun, verb } = change;
    const rows = await this.servers.listEditableRows(noun);
    // A new row that holds other values must not count as absent, or it would be created again.
    const row = selectChangedRow(rows, change) ?? rows.find(({ id }) => verb === 'create' && id > change.id);
    const id = verb === 'create' ? (row?.id ?? null) : change.id;
    return {
      effect: classifyRowState(row, change),
      observed: {
        action: `${verb}_${noun}`,
        [`${noun}_id`]: id,
        state: row ? maskColumns(row.columns) : null,
      },
    };
  }
}

/** SHM returns empty settings as null or as `{}`. */
export function hashColumns({ settings, ...columns }: ServerColumns): string {
  return computeHash({ ...columns, settings: !settings || isEmptyObject(settings) ? undefined : settings });
}

function selectChangedRow(rows: EditableRow[], change: RowChange): EditableRow | undefined {
  return change.verb === 'create'
    ? rows.findLast((row) => row.id > change.id && classifyRowState(row, change) === 'whole')
    : rows.find(({ id }) => id === change.id);
}

function classifyRowState(
  row: EditableRow | undefined,
  { verb, written, sha256, oldSha256 }: RowChange,
): VerificationResult['effect'] {
  if (verb === 'delete') return row ? 'none' : 'whole';
  return row ? classifyReplacement(hashColumns(pick(row.columns, written)), oldSha256, sha256) : 'none';
}

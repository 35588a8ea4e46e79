import { pull } from 'es-toolkit';
import type { SandboxClock } from '../../clock.js';
import { HetznerError } from '../hetzner-error.js';
import { formatApiTime, type Labels } from './records.js';

export interface NamedRow {
  id: number;
  name: string | null;
}

export function findByIdOrName<Row extends NamedRow>(
  rows: readonly Row[],
  reference: unknown,
): Row | undefined {
  return rows.find(({ id, name }) => String(id) === String(reference) || name === reference);
}

export function requireById<Row extends { id: number }>(rows: readonly Row[], id: unknown): Row {
  const row = rows.find((candidate) => String(candidate.id) === String(id));
  if (!row) throw new HetznerError('not_found');
  return row;
}

/** Each table has its own id range, so that an id of one resource type never matches another type. */
export class Table<Row extends NamedRow> {
  readonly rows: Row[] = [];

  constructor(
    private lastId: number,
    private readonly clock: SandboxClock,
  ) {}

  addRow(build: (defaults: { id: number; labels: Labels; created: string }) => Row): Row {
    const row = build({ id: this.lastId + 1, labels: {}, created: formatApiTime(this.clock.now()) });
    this.lastId = row.id;
    this.rows.push(row);
    return row;
  }

  requireRow(id: unknown): Row {
    return requireById(this.rows, id);
  }

  requireUniqueName(name: string): void {
    if (this.rows.some((row) => row.name === name)) {
      throw new HetznerError('uniqueness_error', { fields: [{ name: 'name' }] });
    }
  }

  removeRows(...rows: Row[]): void {
    pull(this.rows, rows);
  }
}

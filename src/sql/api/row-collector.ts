import { TRUNCATED } from '../../toolkit/output/output-budget.js';

export interface Column {
  name: string;
  /** A timestamp without a time zone. */
  zoneless: boolean;
}

export const MAX_VALUE_LENGTH = 4000;

/** Collects a statement's rows until a limit is reached. */
export class RowCollector {
  readonly rows: Record<string, unknown>[] = [];
  /** Resolves at the first row that does not fit. */
  readonly limitReached: Promise<void>;
  columnNames: string[] = [];
  stoppedBy: 'rows' | 'bytes' | null = null;
  hasZonelessTimes = false;
  hasTruncatedValues = false;
  private onLimitReached?: () => void;

  constructor(
    readonly limit: number,
    private remainingBytes: number,
  ) {
    this.limitReached = new Promise((resolve) => (this.onLimitReached = resolve));
  }

  setColumns(columns: Column[]): void {
    const names = new Set<string>();
    for (const { name } of columns) {
      let uniqueName = name;
      for (let suffix = 2; names.has(uniqueName); suffix++) uniqueName = `${name}_${suffix}`;
      names.add(uniqueName);
    }
    this.columnNames = [...names];
    this.hasZonelessTimes = columns.some(({ zoneless }) => zoneless);
    this.consumeBytes(this.columnNames);
  }

  addRow(values: unknown[]): void {
    if (this.rows.length === this.limit) this.stopCollecting('rows');
    if (this.stoppedBy) return;
    const row = Object.fromEntries(
      this.columnNames.map((name, index) => [name, this.formatValue(values[index])]),
    );
    this.consumeBytes(row);
    if (!this.stoppedBy) this.rows.push(row);
  }

  stopCollecting(reason: 'rows' | 'bytes'): void {
    this.stoppedBy ??= reason;
    this.onLimitReached?.();
  }

  private consumeBytes(value: object): void {
    this.remainingBytes -= Buffer.byteLength(JSON.stringify(value)) + 1;
    if (this.remainingBytes < 0) this.stopCollecting('bytes');
  }

  private formatValue(value: unknown): unknown {
    const shown = Buffer.isBuffer(value) ? `0x${value.toString('hex', 0, MAX_VALUE_LENGTH)}` : value;
    if (typeof shown !== 'string' || shown.length <= MAX_VALUE_LENGTH) return shown;
    this.hasTruncatedValues = true;
    return shown.slice(0, MAX_VALUE_LENGTH).toWellFormed() + TRUNCATED;
  }
}

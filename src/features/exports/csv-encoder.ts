import { memoize } from 'es-toolkit';
import { DAY_MS } from '../../common/time.js';
import type { Dataset } from './datasets/dataset.js';

export const DELIMITERS = [',', ';'] as const;

export interface CsvFormat {
  delimiter: (typeof DELIMITERS)[number];
  zone: string;
  redactText: (text: string) => string;
}

/**
 * Yields the header and then one chunk for each batch. Excel needs the byte-order mark to read UTF-8, and the
 * locales in which it splits on semicolons also expect a decimal comma.
 */
export async function* encodeCsv(
  { columns, batches }: Omit<Dataset, 'asOf'>,
  format: CsvFormat,
): AsyncIterable<string> {
  const { stringify } = await import('csv-stringify/sync');
  const { delimiter } = format;
  const options = {
    delimiter,
    record_delimiter: 'windows',
    quoted_match: /[\r\n]/,
    escape_formulas: true,
    cast: {
      boolean: String,
      number: (value: number): string =>
        delimiter === ';' ? String(value).replace('.', ',') : String(value),
      // PostgreSQL cannot store NUL in text.
      string: (value: string): string => value.replaceAll('\0', ''),
    },
  } as const;
  const formatTime = createTimeFormatter(format.zone);
  const toCell = (value: unknown, column: string, redactText: CsvFormat['redactText']): unknown => {
    if (value === null || value === undefined) return null;
    if (column.endsWith('_at')) return formatTime(new Date(value as number | string).getTime());
    if (typeof value === 'object') return redactText(JSON.stringify(value));
    return typeof value === 'string' ? redactText(value) : value;
  };

  yield stringify([columns], { ...options, bom: true });
  for await (const rows of batches) {
    // A few tariff names and statuses make up most of the text.
    const redactText = memoize(format.redactText);
    const records = rows.map((row) => columns.map((column) => toCell(row[column], column, redactText)));
    if (records.length > 0) yield stringify(records, options);
  }
}

/** Excel reads a time only without an offset. Offsets are cached by day, because a lookup costs more than a row. */
function createTimeFormatter(zone: string): (epochMs: number) => string {
  const getOffsetMs = (epochMs: number): number =>
    Temporal.Instant.fromEpochMilliseconds(epochMs).toZonedDateTimeISO(zone).offsetNanoseconds / 1e6;
  const findConstantOffsetMs = memoize((dayIndex: number) => {
    const offsetMs = getOffsetMs(dayIndex * DAY_MS);
    return offsetMs === getOffsetMs((dayIndex + 1) * DAY_MS) ? offsetMs : null;
  });
  return (epochMs) => {
    const offsetMs = findConstantOffsetMs(Math.floor(epochMs / DAY_MS)) ?? getOffsetMs(epochMs);
    return new Date(epochMs + offsetMs).toISOString().slice(0, 19).replace('T', ' ');
  };
}

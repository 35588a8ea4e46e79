import { attempt } from 'es-toolkit';

const MONTH_NAMES =
  'january february march april may june july august september october november december'.split(' ');

/** Spellings with one meaning. `01/02/2027` has two, and is refused. */
const DATE_PATTERNS = [
  /^(?<year>\d{4})(?<separator>[-/.])(?<month>\d\d?)\k<separator>(?<day>\d\d?)$/,
  /^(?<day>\d\d?)\.(?<month>\d\d?)\.(?<year>\d{4})$/,
  /^(?<day>\d\d?) (?<month>[a-z]+) (?<year>\d{4})$/,
  /^(?<month>[a-z]+) (?<day>\d\d?) (?<year>\d{4})$/,
];
const DATE_AND_TIME = /^(.+?)(?:(?:T|,? +)(\d{1,2}):(\d\d(?::\d\d(?:\.\d+)?)?) ?(Z|[+-]\d\d(?::?\d\d)?)?)?$/i;
const MAX_INPUT_LENGTH = 64;

/** Rewrites a typed date, with an optional time and offset, as ISO 8601. Empty when the date is not recognised. */
export function normalizeDateTime(input: string): string {
  const [, dateText = '', hour, rest = '', offset = ''] =
    DATE_AND_TIME.exec(input.trim().slice(0, MAX_INPUT_LENGTH)) ?? [];
  const date = parseDate(dateText.replaceAll(',', '').replace(/\s+/g, ' ').toLowerCase());
  if (!date || hour === undefined) return date?.toString() ?? '';

  // Temporal takes neither 24:00 nor more than nine fractional digits.
  const minutes = rest.replace(/(\.\d{9})\d+/, '$1');
  const isEndOfDay = hour === '24' && !/[1-9]/.test(minutes);
  const time = `${isEndOfDay ? '00' : hour.padStart(2, '0')}:${minutes}${offset.toUpperCase()}`;
  return `${date.add({ days: Number(isEndOfDay) }).toString()}T${time}`;
}

function parseDate(text: string): Temporal.PlainDate | null {
  const {
    year,
    month = '',
    day,
  } = DATE_PATTERNS.map((pattern) => pattern.exec(text)?.groups).find(Boolean) ?? {};
  const monthNumber =
    Number(month) || MONTH_NAMES.findIndex((name) => month === name || month === name.slice(0, 3)) + 1;
  const [, date] = attempt(() => new Temporal.PlainDate(Number(year), monthNumber, Number(day)));
  return date;
}

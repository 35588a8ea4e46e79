import { ToolError } from '../../../toolkit/index.js';

const MONTH_NAMES = [
  /^(jan(uary)?|янв(ар[ьяе])?)$/,
  /^(feb(ruary)?|фев(р|рал[ьяе])?)$/,
  /^(mar(ch)?|мар(т[ае]?)?)$/,
  /^(apr(il)?|апр(ел[ьяе])?)$/,
  /^(may|ма[йяе])$/,
  /^(june?|июн[ьяе]?)$/,
  /^(july?|июл[ьяе]?)$/,
  /^(aug(ust)?|авг(уст[ае]?)?)$/,
  /^(sep(t|tember)?|сен(т|тябр[ьяе])?)$/,
  /^(oct(ober)?|окт(ябр[ьяе])?)$/,
  /^(nov(ember)?|ноя(б|бр[ьяе])?)$/,
  /^(dec(ember)?|дек(абр[ьяе])?)$/,
];
const YEAR = /^(19[7-9]\d|2\d{3})$/;

/** A month's name without a year is its latest occurrence up to `currentMonth`. */
export function parseMonth(input: string, currentMonth: Temporal.PlainYearMonth): Temporal.PlainYearMonth {
  const words: string[] = input.toLowerCase().match(/\d+|\p{L}+/gu) ?? [];
  const phrase = words.join(' ');
  if (/^(this|current)( month)?$/.test(phrase)) return currentMonth;
  if (/^(last|previous)( month)?$/.test(phrase)) return currentMonth.subtract({ months: 1 });

  const year = words.find((word) => YEAR.test(word));
  const [word = '', ...extraWords] = words.filter((each) => each !== year && !/^г(ода?)?$/.test(each));
  const month =
    year && /^\d\d?$/.test(word) ? Number(word) : MONTH_NAMES.findIndex((name) => name.test(word)) + 1;
  if (month < 1 || month > 12 || extraWords.length > 0)
    throw new ToolError(
      'invalid_input',
      `month=${JSON.stringify(input)} is not a month; expected 2026-12, 12.2026, December 2026, "last" or "current"`,
    );
  const latestYear = currentMonth.year - Number(month > currentMonth.month);
  return new Temporal.PlainYearMonth(year ? Number(year) : latestYear, month);
}

import { encode } from 'gpt-tokenizer/encoding/o200k_base';

export const countTokens = (value) =>
  encode(typeof value === 'string' ? value : JSON.stringify(value)).length;

function formatCell(value) {
  if (typeof value !== 'number') return String(value ?? '–').replaceAll('|', '\\|');
  return value.toLocaleString('en', { maximumFractionDigits: value < 10 ? 2 : value < 100 ? 1 : 0 });
}

export const formatRatio = (numerator, denominator) => `${formatCell(numerator / denominator)}x`;

export function printHeading(title, note) {
  console.log(`\n## ${title}\n\n${note}`);
}

/** The keys of the rows are the column titles. */
export function printTable(rows, caption) {
  if (caption) console.log(`\n${caption}`);
  if (rows.length === 0) return console.log('\nNone.');
  const titles = [...new Set(rows.flatMap(Object.keys))];
  const lines = [
    titles,
    titles.map(() => '---'),
    ...rows.map((row) => titles.map((title) => formatCell(row[title]))),
  ];
  console.log(`\n${lines.map((cells) => `| ${cells.join(' | ')} |`).join('\n')}`);
}

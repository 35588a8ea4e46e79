import type { DiffRow } from '../../../plan/index.js';

const MAX_LINES = 25;
const MAX_LINE_LENGTH = 160;

/** The lines that only one text has, by their number in it. Lines that only moved are not listed. */
export function diffLines(before: string, after: string): DiffRow[] {
  const removed = findMissingLines(after, before);
  const added = findMissingLines(before, after);
  const isTruncated = [removed, added].some(
    (lines) => lines.length > MAX_LINES || lines.some(({ line }) => line.length > MAX_LINE_LENGTH),
  );
  const truncateLines = (lines: NumberedLine[]): NumberedLine[] =>
    lines.slice(0, MAX_LINES).map(({ number, line }) => ({ number, line: line.slice(0, MAX_LINE_LENGTH) }));
  return [
    ...truncateLines(removed).map(({ number, line }) => ({ path: `removed_line.${number}`, from: line })),
    ...truncateLines(added).map(({ number, line }) => ({ path: `added_line.${number}`, to: line })),
    ...(isTruncated
      ? [{ path: 'diff_truncated', to: { removed: removed.length, added: added.length } }]
      : []),
  ];
}

interface NumberedLine {
  number: number;
  line: string;
}

function findMissingLines(other: string, text: string): NumberedLine[] {
  const unmatched = Map.groupBy(other.split('\n'), (line) => line);
  return text
    .split('\n')
    .map((line, index) => ({ number: index + 1, line }))
    .filter(({ line }) => unmatched.get(line)?.pop() === undefined);
}

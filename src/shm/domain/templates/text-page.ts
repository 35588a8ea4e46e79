export interface TextPosition {
  /** Lines to skip. */
  offset: number;
  /** Characters to skip in the first line shown. */
  column: number;
}

export interface TextSegment {
  start: TextPosition;
  text: string;
}

/** Matches by code point, so that no surrogate pair is split. */
const LINE_FRAGMENT = /.{1,200}/gsu;

export function splitLines(text: string): string[] {
  return text === '' ? [] : text.split(/(?<=\n)/);
}

/** The text from a position, split where a page may end: at each line, and also within the first, which may not fit. */
export function splitSegments(lines: readonly string[], { offset, column }: TextPosition): TextSegment[] {
  const [firstLine = '', ...otherLines] = lines.slice(offset);
  return [
    ...firstLine
      .slice(column)
      .matchAll(LINE_FRAGMENT)
      .map((match) => ({ start: { offset, column: column + match.index }, text: match[0] })),
    ...otherLines.map((text, index) => ({ start: { offset: offset + index + 1, column: 0 }, text })),
  ];
}

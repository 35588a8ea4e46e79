/** Whether `text` contains a redaction or truncation marker. */
export function hasRedactionMarker(text: string): boolean {
  return /<(redacted[:>]|forbidden:|truncated>|depth-limit>)|:\/\/[\w.:/-]{0,24}\*{8}/.test(text);
}

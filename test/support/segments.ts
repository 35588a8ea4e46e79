import { readFileSync } from 'node:fs';
import type { Hq } from './hq.js';

/** Creates a segment and returns all of its members. */
export async function listSegmentMembers(hq: Hq, filter: object, args: object = {}): Promise<any[]> {
  const { segment_id } = await hq.callTool('segment_create', { filter, ...args });
  const members: any[] = [];
  for (let offset = 0; offset !== null;) {
    const page = (await hq.callTool('segment_read', { segment_id, offset, limit: 200 })).members;
    members.push(...page.data);
    offset = page.next_offset;
  }
  return members;
}

/** Parses RFC 4180 text with a header into objects. */
export function parseCsv(text: string, delimiter = ','): Record<string, string>[] {
  const fieldPattern = new RegExp(`(?:"((?:[^"]|"")*)"|([^"${delimiter}\r\n]*))(${delimiter}|\r\n)`, 'gy');
  const records: string[][] = [[]];
  for (const [, quoted, plain, terminator] of text.replace(/^\uFEFF/, '').matchAll(fieldPattern)) {
    records.at(-1)!.push(quoted?.replaceAll('""', '"') ?? plain);
    if (terminator !== delimiter) records.push([]);
  }
  const [header, ...rows] = records.slice(0, -1);
  return rows.map((row) => Object.fromEntries(row.map((value, index) => [header[index], value])));
}

/** Exports a dataset, and checks the reported row count against the file. */
export async function exportRows(hq: Hq, args: object) {
  const { path, row_count } = await hq.callTool('report_export', args);
  const rows = parseCsv(readFileSync(path, 'utf8'));
  expect(rows).toHaveLength(row_count);
  return rows;
}

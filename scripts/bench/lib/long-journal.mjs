import { randomUUID } from 'node:crypto';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

const FILE_BYTES = 8 * 1024 * 1024;
const YEAR_MS = 365 * 86_400_000;
const TARGETS = 50_000;

/** Writes a year of rotated journal files to `stateDirectory`, repeating the one plan in `templateDirectory`'s journal. */
export function extendJournal(templateDirectory, stateDirectory, count) {
  const path = join(stateDirectory, 'audit.jsonl');
  const templates = readFileSync(join(templateDirectory, 'audit.jsonl'), 'utf8')
    .trim()
    .split('\n')
    .map(JSON.parse);
  const startMs = Date.now() - YEAR_MS - 60_000;
  let [lines, bytes, totalBytes, plan_id, oldestPlan] = [[], 0, 0];

  for (let index = 0; index < count; index++) {
    if (index % templates.length === 0) plan_id = randomUUID();
    oldestPlan ??= plan_id;
    const at = new Date(startMs + (YEAR_MS * index) / count).toISOString();
    const target = { system: 'shm', id: 1_000_000 + (Math.floor(index / templates.length) % TARGETS) };
    const subjects = [{ ...target, type: 'client' }];
    lines.push(
      `${JSON.stringify({ ...templates[index % templates.length], id: randomUUID(), at, plan_id, target, subjects })}\n`,
    );
    bytes += lines.at(-1).length;
    if (bytes < FILE_BYTES && index < count - 1) continue;
    writeFileSync(`${path}.${at.replace(/[-:.]/g, '')}-00000000`, lines.join(''), { mode: 0o600 });
    [lines, bytes, totalBytes] = [[], 0, totalBytes + bytes];
  }
  return { oldestPlan, someTarget: '1000007', megabytes: Math.round(totalBytes / 2 ** 20) };
}

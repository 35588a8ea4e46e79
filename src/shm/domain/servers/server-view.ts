import { isEqual, mapValues, omit, pick, union } from 'es-toolkit';
import { getOwnValue } from '../../../common/objects.js';
import { type ChangedDocument, computeDiff, type DiffRow } from '../../../plan/index.js';
import type { ServerColumns } from '../../api/server.repository.js';

/** Any other setting may be a credential, whatever its name. */
const NON_SECRET_SETTINGS = new Set([
  'max_services',
  'template_id',
  'method',
  'timeout',
  'port',
  'content_type',
]);

/** Reduces `host` to its origin, and hides the settings that may be credentials. */
export function maskColumns({ host, settings, ...plain }: ServerColumns): object {
  return {
    ...plain,
    host: host && getOrigin(host),
    settings: settings && mapValues(settings, (value, name) => maskSetting(name, value)),
  };
}

/** A hidden value that changes still gets its row. */
export function diffColumns(before: ServerColumns, after: ServerColumns): DiffRow[] {
  const rows = computeDiff(before, omit(after, ['host', 'settings']));
  if (after.host !== undefined && after.host !== before.host)
    rows.push({
      path: 'host',
      from: before.host && getOrigin(before.host),
      to: after.host && getOrigin(after.host),
    });
  for (const name of listChangedSettings(before, after)) {
    const [from, to] = [before, after].map(({ settings }) => maskSetting(name, getOwnValue(settings, name)));
    rows.push({ path: `settings.${name}`, from, to });
  }
  return rows;
}

/** For the approver: the written columns, and of the settings only those that change. */
export function createRowDocument(
  name: string,
  before: ServerColumns,
  after: ServerColumns,
): ChangedDocument {
  const selectChanged = (row: ServerColumns): object => ({
    ...pick(row, Object.keys(after) as (keyof ServerColumns)[]),
    settings:
      after.settings === undefined ? undefined : pick(row.settings ?? {}, listChangedSettings(before, after)),
  });
  return { name, before: selectChanged(before), after: selectChanged(after), replacesDiff: true };
}

export function listChangedSettings({ settings: old }: ServerColumns, { settings }: ServerColumns): string[] {
  if (settings === undefined) return [];
  return union(Object.keys(old ?? {}), Object.keys(settings ?? {})).filter(
    (name) => !isEqual(getOwnValue(old, name), getOwnValue(settings, name)),
  );
}

function maskSetting(name: string, value: unknown): unknown {
  return value === undefined || NON_SECRET_SETTINGS.has(name) ? value : '(hidden)';
}

/** The rest of an address can hold a password or a bot's token. */
function getOrigin(host: string): string {
  const hasScheme = host.includes('://');
  const url = URL.parse(hasScheme ? host : `ssh://${host}`);
  if (!url) return '(hidden)';
  return hasScheme ? `${url.protocol}//${url.host}` : url.host;
}

import { isEqual, isNil } from 'es-toolkit';
import type { EffectDescriptions } from '../../../plan/index.js';
import type { ServerColumns } from '../../api/server.repository.js';
import { BUILT_IN_GROUPS, type Routing, type RowEdit } from './routing-impact.js';
import { listChangedSettings } from './server-view.js';

type ColumnClassifier = (edit: RowEdit, routing: Routing) => EffectDescriptions[];

const REDIRECTED: EffectDescriptions = {
  trafficRedirected: "It changes where the server's tasks go, or the credentials that they carry.",
};
const ACTIVATED: EffectDescriptions = {
  trafficRedirected: "The server can start receiving tasks, with clients' data and credentials.",
};
const DEACTIVATED: EffectDescriptions = {
  infrastructureDisrupted: "A server that may carry provisioning stops receiving its group's tasks.",
};

/**
 * Events, services, templates and the mail config can each name a server, even a disabled one, so none can be
 * proven unused.
 */
const COLUMN_CLASSIFIERS: Record<keyof ServerColumns, ColumnClassifier> = {
  name: () => [],
  host: () => [REDIRECTED],
  ip: () => [{ trafficRedirected: "It changes the server's ip, which SHM passes to templates and DNS." }],
  server_gid: () => [DEACTIVATED, ACTIVATED],
  enabled: ({ after }) => [after.enabled ? ACTIVATED : DEACTIVATED],
  // SHM documents `weight` as the selection probability. 2.19.1 ignores it, but templates can read it.
  weight: () => [{ trafficRedirected: "It changes the server's weight in the selection of a server." }],
  type: (edit, routing) =>
    isUnusedGroup(edit, routing)
      ? []
      : [{ trafficRedirected: "It changes which of the group's servers receives each task." }],
  transport: (edit, routing) =>
    isUnusedGroup(edit, routing)
      ? []
      : [
          {
            infrastructureDisrupted: 'It changes the transport of tasks; a wrong value makes them all fail.',
          },
        ],
  settings: (edit, routing) =>
    listChangedSettings(edit.before, edit.after).map((name) => classifySetting(name, edit, routing)),
};

export function classifyRowEdit(edit: RowEdit, routing: Routing): EffectDescriptions[] {
  const { noun, verb, before, after } = edit;
  switch (verb) {
    case 'create':
      return noun === 'server' ? [ACTIVATED] : [];
    case 'delete':
      return [
        { irreversible: `It deletes a ${noun} permanently.` },
        noun === 'server' && before.enabled ? DEACTIVATED : {},
      ];
    case 'update':
      return (Object.keys(after) as (keyof ServerColumns)[])
        .filter((column) => !isEqual(before[column], after[column]))
        .flatMap((column) => COLUMN_CLASSIFIERS[column](edit, routing));
  }
}

/** Adding a server to such a group needs approval, so an edit of it cannot take effect unseen. */
function isUnusedGroup({ noun, id = 0 }: RowEdit, { servers, events }: Routing): boolean {
  return (
    noun === 'group' &&
    !BUILT_IN_GROUPS.includes(id) &&
    ![...servers, ...events].some(({ server_gid }) => server_gid === id)
  );
}

/** Settings are free-form, so an unknown one counts as an address or a credential. */
function classifySetting(name: string, edit: RowEdit, routing: Routing): EffectDescriptions {
  if (name === 'max_services') return classifyCapacity(edit, routing);
  if (name === 'cmd' || name === 'template_id')
    return {
      codeChanged: `It changes settings.${name}, which selects the code that the server's tasks run.`,
    };
  return REDIRECTED;
}

/** SHM sends no task of any kind to a full server, so a lower limit can stop provisioning now or later. */
function classifyCapacity({ id, before, after }: RowEdit, { servers }: Routing): EffectDescriptions {
  const [oldCapacity, newCapacity] = [parseCapacity(before), parseCapacity(after)];
  if (newCapacity === 0 || newCapacity < oldCapacity)
    return {
      infrastructureDisrupted: 'It lowers settings.max_services, and SHM sends no tasks to a full server.',
    };
  const serviceCount = servers.find(({ server_id }) => server_id === id)?.services_count ?? 0;
  return serviceCount >= oldCapacity ? ACTIVATED : {};
}

/** Perl reads a non-numeric string as a limit of zero services, while `0` and `""` mean no limit. */
function parseCapacity({ settings }: ServerColumns): number {
  const limit = settings?.max_services;
  if (isNil(limit) || limit === 0 || limit === '0' || limit === '') return Infinity;
  return (typeof limit === 'number' || typeof limit === 'string') && /^\d+$/.test(String(limit))
    ? Number(limit)
    : 0;
}

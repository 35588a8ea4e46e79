import { flattenObject, uniq } from 'es-toolkit';
import type { Server } from '../../../shm/api/server.repository.js';
import type { ServerSummary } from './transport-inventory.schema.js';

const UUID = /[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}/g;
/** Not `URL`: a host may be `root@host`, `smtp.host:587` or a template. */
const HOST_PARTS = /^(\w+:\/\/)?(.*@)?([^/?#]*)([^?#]*)(.*)$/s;

/** Keeps only the scheme and host: a path or query can be a credential, as Telegram's is. */
export function parseEndpoint({ host }: Server): ServerSummary['endpoint'] {
  if (!host) return null;
  const [, scheme = '', credentials, address = '', path = '', query] = HOST_PARTS.exec(host) ?? [];
  // An "@" after a slash may end a password or be part of a path, so neither side of it is safe to show.
  const isAmbiguous = /[/?#]/.test(credentials ?? '');
  return {
    value: scheme + (isAmbiguous ? '<redacted>' : address),
    droppedPathSegments: path.split('/').filter(Boolean).length,
    droppedQuery: Boolean(query),
    droppedCredentials: Boolean(credentials),
  };
}

/** The setting has no fixed name, so every path that contains "squad" counts, unless it contains "external". */
export function extractSquadUuids({ settings }: Server): string[] {
  const squadSettings = Object.entries(flattenObject(settings ?? {})).filter(
    ([path]) => /squad/i.test(path) && !/external/i.test(path),
  );
  return uniq(squadSettings.flatMap(([, value]) => String(value).toLowerCase().match(UUID) ?? []));
}

export function toServerSummary(server: Server): ServerSummary {
  const { settings } = server;
  return {
    serverId: server.server_id,
    groupId: server.server_gid,
    name: server.name,
    transport: server.transport,
    enabled: server.enabled,
    weight: server.weight,
    servicesCount: server.services_count,
    maxServices: settings?.max_services || null,
    templateId: settings?.template_id ?? null,
    endpoint: parseEndpoint(server),
    ip: server.ip,
    usesSshIdentity: Boolean(settings?.key_id),
    panelSquads: extractSquadUuids(server),
    settingsFields: Object.keys(settings ?? {}).toSorted(),
  };
}

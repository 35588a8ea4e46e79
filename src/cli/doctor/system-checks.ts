import type { INestApplicationContext } from '@nestjs/common';
import { NamingSchemeDetector } from '../../features/identity/link/naming-scheme-detector.js';
import { describeClientNaming } from '../../features/identity/link/naming-scheme.js';
import { PrefixResolver } from '../../features/identity/link/prefix-resolver.js';
import { PanelProbe } from '../../features/platform/panel-probe.js';
import { ShmProbe } from '../../features/platform/shm-probe.js';
import { HetznerServerRepository } from '../../hetzner/api/server.repository.js';
import { PanelSystemRepository } from '../../remna/api/system.repository.js';
import { Settings } from '../../settings/settings.js';
import type { Backend } from '../../settings/variables.js';
import { ConfigRepository } from '../../shm/api/config.repository.js';
import { ServiceRepository } from '../../shm/api/service.repository.js';
import { TaskRepository } from '../../shm/api/task.repository.js';
import { ShmClient } from '../../shm/api/shm.client.js';
import { createProcessCaller } from '../../toolkit/caller.js';
import { ToolAccess } from '../../toolkit/tool-access.js';
import { ToolCall } from '../../toolkit/tool-call.js';
import { mapNotFoundToNull, REMEDIES, UpstreamError } from '../../upstream/upstream-error.js';
import type { Check, CheckRunner } from './check.js';
import { describeConnectionFailure, SYSTEMS } from './connection-failure.js';
import { buildScopeChecks, type ScopeProbe, probeScopes } from './scope-checks.js';

/** Remedies by warning code. Probe warnings with other codes need no action, and are not reported. */
const PROBE_REMEDIES: Record<string, string> = {
  backend_version_below_minimum: 'Upgrade it.',
  time_zone_mismatch: 'Unset HQ_MCP_SHM_TZ unless SHM reports a wrong time zone.',
  blocked_filter_not_applied: 'Upgrade SHM, and check that no proxy drops query parameters.',
  user_filter_not_applied: 'Upgrade the panel, and check that no proxy drops query parameters.',
};

const ID_PLACEHOLDERS = { service: '<user_service_id>', client: '<user_id>', unknown: '', disputed: '' };
const PREFIX_ORIGINS = {
  environment: 'environment',
  shm_config: "SHM's config and the data",
  default: 'defaults and the data',
};

const CHECK_RUNNERS: Record<Backend, CheckRunner> = {
  shm: checkShm,
  remna: checkPanel,
  hetzner: checkHetzner,
};

/** Sends only reads. The first returned check reports whether `backend` is usable. */
export function checkSystem(app: INestApplicationContext, backend: Backend): Promise<Check[]> {
  return CHECK_RUNNERS[backend](app).catch((error: unknown) => [describeConnectionFailure(backend, error)]);
}

async function checkShm(app: INestApplicationContext): Promise<Check[]> {
  await app.get(TaskRepository).countByStatus();
  const warnings = await collectProbeWarnings(app, 'shm', app.get(ShmProbe));
  const version = await app.get(ConfigRepository).version.getValue().catch(mapUpstreamErrorToNull);
  const timeZone = app.get(ShmClient).reportedZone ?? null;
  const summary = `signed in; version ${version ?? 'unknown'}, time zone ${timeZone ?? 'not reported'}.`;
  return [{ name: SYSTEMS.shm.name, status: 'ok', summary, facts: { version, timeZone } }, ...warnings];
}

async function checkPanel(app: INestApplicationContext): Promise<Check[]> {
  const { name } = SYSTEMS.remna;
  const version = await mapNotFoundToNull(app.get(PanelSystemRepository).version.getValue(), 'scope_denied');
  const scopeProbes = await probeScopes(app);
  if (version === null && !scopeProbes.some(({ verdict }) => verdict === 'granted'))
    return [describeUnverifiedToken(scopeProbes)];
  const summary = `the token works; version ${version ?? 'unknown without system:read'}.`;
  return [
    { name, status: 'ok', summary, facts: { version } },
    ...(await collectProbeWarnings(app, 'remna', app.get(PanelProbe))),
    ...buildScopeChecks(app, scopeProbes),
  ];
}

/** The panel gives the same response for a deleted token and a missing scope, so a token is rejected only if every probe is. */
function describeUnverifiedToken(scopeProbes: ScopeProbe[]): Check {
  const problem = { name: SYSTEMS.remna.name, status: 'problem' } as const;
  if (scopeProbes.some(({ verdict }) => verdict === 'unknown')) {
    const summary = 'some reads were denied and the rest failed, which does not verify the credentials.';
    return { ...problem, failure: 'inconclusive', summary, remedy: REMEDIES.server_error };
  }
  const summary = 'the server rejected the credentials: the token was deleted, or has no read scope.';
  return { ...problem, failure: 'credentials_rejected', summary, remedy: SYSTEMS.remna.credentialsRemedy };
}

async function checkHetzner(app: INestApplicationContext): Promise<Check[]> {
  const { pagination } = await app.get(HetznerServerRepository).listServers({ page: 1, per_page: 1 });
  const summary = `the token works; servers in its project: ${pagination.total_entries ?? 'not reported'}.`;
  return [{ name: SYSTEMS.hetzner.name, status: 'ok', summary }];
}

async function collectProbeWarnings(
  app: INestApplicationContext,
  backend: Backend,
  probe: ShmProbe | PanelProbe,
): Promise<Check[]> {
  const call = new ToolCall(
    app.get(ToolAccess).getSpec('platform_probe'),
    createProcessCaller(app.get(Settings), 'cli'),
  );
  await probe.probeSystem(call);
  return call.warnings.flatMap(({ code, message }): Check[] => {
    const remedy = PROBE_REMEDIES[code];
    return remedy ? [{ name: SYSTEMS[backend].name, status: 'warning', summary: message, remedy }] : [];
  });
}

function mapUpstreamErrorToNull(error: unknown): null {
  if (error instanceof UpstreamError) return null;
  throw error;
}

/** Checks that the panel's usernames map to SHM services. It needs both systems. */
export async function checkPrefix(app: INestApplicationContext): Promise<Check[]> {
  const name = 'Name prefix';
  const prefixes = app.get(PrefixResolver);
  try {
    const [mapper, { verified, suggested }] = await Promise.all([
      prefixes.getUsernameMapper(),
      prefixes.verifyInPanel(),
    ]);
    const { panelPrefixes, source, disputedPrefix } = mapper;
    const names = panelPrefixes.map((prefix) => prefix + ID_PLACEHOLDERS[mapper.getIdType(prefix)]);
    const activePrefixes = `${names.join(', ')} (${PREFIX_ORIGINS[source]})`;
    const facts = { prefixes: [...panelPrefixes], names, source, suggested };
    const clientNamed = verified ? disputedPrefix : undefined;
    if (clientNamed !== undefined) {
      const { message, remedy } = describeClientNaming(clientNamed);
      const summary = `${message}. sync_audit withholds its buckets, and sync_repair refuses.`;
      return [{ name, status: 'problem', summary, remedy, facts }];
    }
    for (const prefix of panelPrefixes) {
      const { idType } = await app.get(NamingSchemeDetector).getScheme(prefix);
      if ((idType !== 'service' && idType !== 'client') || idType === mapper.getIdType(prefix)) continue;
      const summary = `HQ_MCP_PANEL_NAMING contradicts the accounts' dates, which show ${prefix}${ID_PLACEHOLDERS[idType]}. A write could reach another customer's account.`;
      return [
        { name, status: 'problem', summary, remedy: `Remove ${prefix} from HQ_MCP_PANEL_NAMING.`, facts },
      ];
    }
    if (verified)
      return [{ name, status: 'ok', summary: `${activePrefixes} matches the panel's users.`, facts }];
    const summary = `${activePrefixes} does not match the panel's users, so findings that link the systems are withheld.`;
    const remedy = suggested
      ? `The data suggests HQ_MCP_PANEL_PREFIXES=${suggested}`
      : 'Set HQ_MCP_PANEL_PREFIXES to the prefix that provisioning uses. Ignore this if no service has been provisioned yet.';
    const isInUse = suggested !== null || (await app.get(ServiceRepository).countActive()) > 0;
    return [{ name, status: isInUse ? 'problem' : 'warning', summary, remedy, facts }];
  } catch (error) {
    if (!(error instanceof UpstreamError)) throw error;
    const remedy = error.reason === 'scope_denied' ? 'Issue a token that has users:read.' : error.remedy;
    return [{ name, status: 'warning', summary: `could not be checked (${error.message}).`, remedy }];
  }
}

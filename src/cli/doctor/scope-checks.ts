import type { INestApplicationContext } from '@nestjs/common';
import { classifyOutcome } from '../../features/platform/probe-result.js';
import { RemnaClient } from '../../remna/api/remna.client.js';
import { Settings } from '../../settings/settings.js';
import { createProcessCaller } from '../../toolkit/caller.js';
import { ToolAccess } from '../../toolkit/tool-access.js';
import type { Check } from './check.js';
import { listReadScopes, listWriteScopes, type PanelScope } from './panel-scopes.js';

export interface ScopeProbe extends PanelScope {
  verdict: 'granted' | 'missing' | 'not_in_this_version' | 'unknown';
}

const CHECK_NAME = 'Token scopes';
const UNUSED_ID = 2 ** 31 - 1;
const PROBE_REQUEST = {
  params: { id: UNUSED_ID, uuid: UNUSED_ID, jobId: UNUSED_ID },
  query: { start: 0, size: 1 },
};
const VERDICTS: Record<string, ScopeProbe['verdict']> = {
  worked: 'granted',
  not_found: 'granted',
  rejected: 'granted',
  scope_denied: 'missing',
  route_absent: 'not_in_this_version',
};

/** A token cannot list its own scopes, so each is probed. */
export function probeScopes(app: INestApplicationContext): Promise<ScopeProbe[]> {
  const remna = app.get(RemnaClient);
  return Promise.all(
    listReadScopes().map(async ({ scope, tools, probeRoute }) => ({
      scope,
      tools,
      verdict: VERDICTS[await classifyOutcome(remna.call(probeRoute, PROBE_REQUEST))] ?? 'unknown',
    })),
  );
}

export function buildScopeChecks(app: INestApplicationContext, probes: ScopeProbe[]): Check[] {
  const caller = createProcessCaller(app.get(Settings), 'cli');
  const listScopesByVerdict = (verdict: ScopeProbe['verdict']): string[] =>
    probes.filter((probe) => probe.verdict === verdict).map(({ scope }) => scope);

  const checks = probes.flatMap(({ scope, tools: allTools, verdict }): Check[] => {
    const tools = allTools.filter((tool) => app.get(ToolAccess).isAllowed(caller, tool));
    if (verdict !== 'missing' || tools.length === 0) return [];
    const summary = `${scope} is missing. These tools fail or return partial results: ${tools.join(', ')}.`;
    const remedy = `Issue a token that also has ${scope}.`;
    return [{ name: CHECK_NAME, status: 'warning', summary, remedy, facts: { scope, tools } }];
  });
  const [granted, unknown] = [listScopesByVerdict('granted'), listScopesByVerdict('unknown')];
  if (unknown.length > 0) {
    checks.push({
      name: CHECK_NAME,
      status: 'warning',
      summary: `the probe was inconclusive for ${unknown.join(', ')}.`,
      remedy: "Try again; if it persists, read the panel's log and its proxy's.",
      facts: { unknown },
    });
  }
  const summary = `${granted.length} read scopes were probed and are granted; no tool lacks one.`;
  return checks.length > 0 ? checks : [{ name: CHECK_NAME, status: 'ok', summary, facts: { granted } }];
}

export function describeWriteScopes(app: INestApplicationContext): Check[] {
  const settings = app.get(Settings);
  const scopes = settings.hasBackend('remna') ? listWriteScopes(app) : [];
  const scopeList = scopes.map(({ scope, tools }) => `${scope} (${tools.join(', ')})`).join(', ');
  const requirements = [
    scopes.length > 0 && `the panel's token needs ${scopeList}`,
    settings.hasBackend('hetzner') && "Hetzner's token must be Read & Write",
  ].filter(Boolean);
  const summary = `cannot be checked without writing. In rw mode, ${requirements.join(', and ')}.`;
  return requirements.length > 0
    ? [
        {
          name: 'Write scopes',
          status: 'unchecked',
          summary,
          facts: Object.fromEntries(scopes.map(({ scope, tools }) => [scope, tools])),
        },
      ]
    : [];
}

import { uniqBy } from 'es-toolkit';
import type { CheckResult } from '../checks/check-runner.js';
import type { Finding, Resource } from '../finding.js';
import type { Verdict } from './incident-transitions.js';

const SOURCE_ID_PREFIX = 'source:';
const CRITICAL_SYSTEMS = new Set(['shm', 'remna']);

/** The findings of `result` that can open an incident, with one for each system that it failed to read. */
export function listIncidentFindings({ name, findings, context }: CheckResult): Finding[] {
  const sourceFindings = uniqBy(context.degraded, ({ system }) => system).map(
    ({ system, reason, remedy }): Finding => ({
      kind: 'source_failed',
      severity: CRITICAL_SYSTEMS.has(system) ? 'critical' : 'warning',
      resource: { id: SOURCE_ID_PREFIX + system, name: system },
      summary: `A source cannot be read, so its checks do not run. ${remedy}`,
      count: 1,
      examples: [{ system, reason, check: name }],
      calls: [{ tool: 'ops_digest', arguments: {}, why: 'See the error, and which checks did not run' }],
    }),
  );
  return [...findings.filter(({ severity }) => severity !== 'notice'), ...sourceFindings];
}

/** `findings` are those of `result`, from `listIncidentFindings`. */
export function getVerdict(
  { status, context }: CheckResult,
  findings: Finding[],
  resource: Resource,
): Verdict {
  const resourceFindings = findings.filter((finding) => finding.resource.id === resource.id);
  if (resourceFindings.length > 0) return resourceFindings;
  if (status === 'failed') return 'source_failed';
  return context.isUndetermined(resource) && !resource.id.startsWith(SOURCE_ID_PREFIX)
    ? 'undetermined'
    : 'good';
}

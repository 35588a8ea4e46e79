import { Injectable } from '@nestjs/common';
import { Settings } from '../../settings/settings.js';
import { ClientRepository } from '../../shm/api/client.repository.js';
import { ConfigRepository } from '../../shm/api/config.repository.js';
import { TaskRepository } from '../../shm/api/task.repository.js';
import { ShmClient } from '../../shm/api/shm.client.js';
import type { ReadContext } from '../../toolkit/index.js';
import type { Capability } from './platform-report.schema.js';
import {
  NOT_CONFIGURED,
  classifyOutcome,
  toReachability,
  type SystemProbe,
  warnOfOldVersion,
} from './probe-result.js';

const MINIMUM_VERSION = '2.18.0';

@Injectable()
export class ShmProbe {
  constructor(
    private readonly settings: Settings,
    private readonly shm: ShmClient,
    private readonly installation: ConfigRepository,
    private readonly spool: TaskRepository,
    private readonly clients: ClientRepository,
  ) {}

  async probeSystem(context: ReadContext): Promise<SystemProbe<'shm'>> {
    const capabilities: Record<string, Capability> = { 'shm.filter': 'unknown', 'shm.dry_run': 'unknown' };
    const unknownFields = { spoolStatuses: null, version: null, live: null, timeZone: null };
    if (!this.settings.hasBackend('shm'))
      return { report: { ...NOT_CONFIGURED, ...unknownFields }, capabilities };

    const [statuses, live] = await Promise.all([
      context.readSource("SHM's state", this.spool.countByStatus()),
      this.probeHealthCheck(context),
    ]);
    const reachability = toReachability(context, 'SHM', statuses);
    if (!statuses.ok) return { report: { ...reachability, ...unknownFields, live }, capabilities };

    const [{ value: version }, filter] = await Promise.all([
      context.readSource("SHM's version", this.installation.version.getValue({ refresh: true })),
      this.probeFilters(context),
    ]);
    warnOfOldVersion(context, 'SHM', version, MINIMUM_VERSION);
    if (this.shm.reportedZone && this.shm.reportedZone !== this.shm.zone) {
      context.addWarning(
        'time_zone_mismatch',
        `SHM reports the time zone ${this.shm.reportedZone}, but ${this.shm.zone} is in use.`,
        'Unset HQ_MCP_SHM_TZ unless SHM is wrong.',
      );
    }
    return {
      report: {
        ...reachability,
        spoolStatuses: statuses.value,
        version: version ?? null,
        live,
        timeZone: this.shm.zone,
      },
      capabilities: { ...capabilities, 'shm.filter': filter },
    };
  }

  private async probeHealthCheck(context: ReadContext): Promise<boolean | null> {
    const outcome = await classifyOutcome(this.installation.checkHealth());
    if (outcome === 'route_absent')
      context.addWarning('shm_healthcheck_route_absent', 'This SHM has no health check.');
    return outcome === 'route_absent' || outcome === 'server_error' ? null : outcome === 'worked';
  }

  private async probeFilters(context: ReadContext): Promise<Capability> {
    const outcome = await classifyOutcome(this.clients.scanBlocked().startScan());
    if (outcome === 'filter_ignored')
      context.addWarning('blocked_filter_not_applied', 'SHM ignores filters, so most reads will fail.');
    return outcome === 'worked' || (outcome === 'filter_ignored' ? false : 'unknown');
  }
}

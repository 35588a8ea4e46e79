import { Injectable } from '@nestjs/common';
import { attemptAsync, noop } from 'es-toolkit';
import { type Gauge, Registry } from 'prom-client';
import { IncidentRepository } from '../../features/monitoring/incidents/incident.repository.js';
import { SilenceService } from '../../features/monitoring/incidents/silence.service.js';
import { Monitor } from '../../features/monitoring/monitor.js';
import { registerGauge } from './register-gauge.js';

/** Read from the store, so every replica exports the same series. They are absent while the store is down. */
@Injectable()
export class IncidentMetrics {
  constructor(
    registry: Registry,
    private readonly incidents: IncidentRepository,
    private readonly silences: SilenceService,
    monitor: Monitor,
  ) {
    registerGauge(
      registry,
      'hq_mcp_incident_open',
      '1 for each open incident.',
      ['resource', 'name', 'kind', 'severity', 'silenced'],
      (gauge) => this.collectIncidents(gauge).catch(noop),
    );
    registerGauge(
      registry,
      'hq_mcp_monitor_last_cycle_timestamp_seconds',
      'When the latest check cycle started; 0 if the monitor is on and has completed none.',
      [],
      async (gauge) => {
        const [error, startedAtMs] = await attemptAsync(() => monitor.findLastCycle());
        if (error || !monitor.isEnabled) gauge.remove();
        else gauge.set((startedAtMs ?? 0) / 1000);
      },
    );
  }

  private async collectIncidents(gauge: Gauge): Promise<void> {
    const getSilenceEnd = await this.silences.readSilences();
    for (const incident of await this.incidents.listByStates(['open'])) {
      const { resource, findings } = incident;
      const [{ kind, severity }] = findings;
      const silenced = String(getSilenceEnd(incident) !== undefined);
      gauge.set({ resource: resource.id, name: resource.name, kind, severity, silenced }, 1);
    }
  }
}

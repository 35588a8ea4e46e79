import { Injectable } from '@nestjs/common';
import { pick } from 'es-toolkit';
import { Settings } from '../../../settings/settings.js';
import { sortIncidents } from '../../monitoring/incidents/incident.js';
import { IncidentRepository } from '../../monitoring/incidents/incident.repository.js';
import { SilenceService } from '../../monitoring/incidents/silence.service.js';
import { Monitor } from '../../monitoring/monitor.js';
import type { SummaryData } from '../alert.js';

const MAX_LISTED_INCIDENTS = 10;

@Injectable()
export class DailySummary {
  constructor(
    private readonly settings: Settings,
    private readonly incidents: IncidentRepository,
    private readonly silences: SilenceService,
    private readonly monitor: Monitor,
  ) {}

  /** Today's date once HQ_MCP_ALERT_SUMMARY_TIME has passed, and otherwise undefined. */
  findDueDate(): string | undefined {
    const time = this.settings.values.HQ_MCP_ALERT_SUMMARY_TIME;
    if (!time) return undefined;
    const now = Temporal.Instant.fromEpochMilliseconds(Date.now()).toZonedDateTimeISO(time.timeZone);
    return Temporal.PlainTime.compare(now, time) >= 0 ? now.toPlainDate().toString() : undefined;
  }

  async summarizeIncidents(): Promise<Omit<SummaryData, 'waiting_plan_count' | 'finished_job_count'>> {
    const getSilenceEnd = await this.silences.readSilences();
    const open = (await this.incidents.listByStates(['open'])).filter((incident) => !getSilenceEnd(incident));
    const lastCycleMs = await this.monitor.findLastCycle();
    return {
      open_incident_count: open.length,
      open_incidents: sortIncidents(open)
        .slice(0, MAX_LISTED_INCIDENTS)
        .map(({ findings }) => pick(findings[0], ['severity', 'kind', 'resource'])),
      last_check_at: lastCycleMs === undefined ? null : new Date(lastCycleMs).toISOString(),
    };
  }
}

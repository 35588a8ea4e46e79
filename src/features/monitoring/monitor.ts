import {
  BackgroundTask,
  type BackgroundTaskHandler,
} from '../../jobs/schedules/background-task.decorator.js';
import { type Schedule, Scheduler } from '../../jobs/schedules/scheduler.js';
import { Settings } from '../../settings/settings.js';
import type { ReadContext } from '../../toolkit/index.js';
import { CallScope } from '../../upstream/call-scope.js';
import { CheckRunner } from './checks/check-runner.js';
import { IncidentTracker } from './incidents/incident-tracker.js';
import { getMonitoredInstallation } from './incidents/incident.js';

const INTERVAL_FACTORS = { light: 1, heavy: 10 };
const CADENCES = Object.keys(INTERVAL_FACTORS) as Cadence[];
const STALE_INTERVAL_COUNT = 5;

type Cadence = keyof typeof INTERVAL_FACTORS;

/** Runs the checks on a schedule, and records their results as incidents. It writes to no backend. */
@BackgroundTask({ name: 'monitor' })
export class Monitor implements BackgroundTaskHandler {
  constructor(
    private readonly settings: Settings,
    private readonly scheduler: Scheduler,
    private readonly checks: CheckRunner,
    private readonly tracker: IncidentTracker,
  ) {}

  get isEnabled(): boolean {
    const { HQ_MCP_MONITOR, HQ_MCP_OPERATOR_BOT_TOKEN, HQ_MCP_ALERT_WEBHOOK_URL } = this.settings.values;
    return HQ_MCP_MONITOR ?? Boolean(HQ_MCP_OPERATOR_BOT_TOKEN ?? HQ_MCP_ALERT_WEBHOOK_URL);
  }

  async runInBackground(signal: AbortSignal): Promise<void> {
    if (!this.isEnabled) return;
    await Promise.all(
      CADENCES.map((cadence) =>
        this.scheduler.runPeriodically(this.getSchedule(cadence), signal, () =>
          this.runCycle(cadence, signal),
        ),
      ),
    );
  }

  async runCycle(cadence: Cadence, signal?: AbortSignal): Promise<void> {
    const timeoutMs = this.settings.values.HQ_MCP_CALL_TIMEOUT_MS;
    const results = await CallScope.runInScope({ timeoutMs, signal }, () =>
      this.checks.runChecks({ isScheduled: true }, cadence),
    );
    await this.tracker.recordResults(results);
  }

  /** Has whichever process monitors run the light checks within a few seconds. */
  requestCycle(): Promise<void> {
    return this.scheduler.requestRun(this.getSchedule('light').name);
  }

  /** When the latest cycle of light checks started, in epoch ms. */
  findLastCycle(): Promise<number | undefined> {
    return this.scheduler.findLastSuccess(this.getSchedule('light').name);
  }

  /** Like `findLastCycle`, as ISO 8601, and warns when the incidents are not being kept up to date. */
  async describeLastCycle(context: ReadContext): Promise<string | null> {
    const startedAtMs = await this.findLastCycle();
    const { HQ_MCP_MONITOR_INTERVAL_MS: intervalMs, HQ_MCP_CALL_TIMEOUT_MS: timeoutMs } =
      this.settings.values;
    if (Date.now() - (startedAtMs ?? 0) > STALE_INTERVAL_COUNT * intervalMs + timeoutMs)
      context.addWarning(
        'monitor_not_running',
        'No recent check was recorded, so this list does not show the present state.',
        'Call ops_digest. To monitor, run hq-mcp http or hq-mcp worker on this store with HQ_MCP_MONITOR=true.',
      );
    return startedAtMs === undefined ? null : new Date(startedAtMs).toISOString();
  }

  private getSchedule(cadence: Cadence): Schedule {
    return {
      name: `${cadence} ${getMonitoredInstallation(this.settings)}`,
      intervalMs: INTERVAL_FACTORS[cadence] * this.settings.values.HQ_MCP_MONITOR_INTERVAL_MS,
    };
  }
}

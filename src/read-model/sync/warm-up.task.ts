import { DAY_MS, HOUR_MS, MINUTE_MS } from '../../common/time.js';
import {
  BackgroundTask,
  type BackgroundTaskHandler,
} from '../../jobs/schedules/background-task.decorator.js';
import { Scheduler } from '../../jobs/schedules/scheduler.js';
import { waitUnlessAborted } from '../../jobs/schedules/wait-unless-aborted.js';
import { Settings } from '../../settings/settings.js';
import { StorageProvider } from '../storage/storage-provider.js';
import { type TableName, TABLE_NAMES, TABLES } from '../tables.js';
import { getPollingMaxAgeMs, type Requirement } from './freshness.js';
import { Synchronizer } from './synchronizer.js';

const CHECK_INTERVAL_MS = MINUTE_MS;
/** A table that nobody has queried for this long is left to go stale. It spans a weekend. */
const MAX_IDLE_MS = 3 * DAY_MS;
/** Polling records its use hourly. */
const MAX_POLLING_IDLE_MS = 3 * HOUR_MS;
/** The rest of the maximum age is the time that a refresh has before callers must wait for it. */
const REFRESH_AGE_SHARE = 2 / 3;
/** With a lower maximum age, keeping the tables warm would occupy SHM continuously. */
const MIN_MAX_AGE_MS = 3 * MINUTE_MS;

/** Refreshes the tables that are in use before they expire, with one request to SHM at a time. */
@BackgroundTask({ name: 'read-model' })
export class WarmUpTask implements BackgroundTaskHandler {
  constructor(
    private readonly settings: Settings,
    private readonly scheduler: Scheduler,
    private readonly storageProvider: StorageProvider,
    private readonly synchronizer: Synchronizer,
  ) {}

  async runInBackground(signal: AbortSignal): Promise<void> {
    if (this.settings.values.HQ_MCP_READ_MODEL_MAX_AGE_MS < MIN_MAX_AGE_MS) return;
    const schedule = { name: 'read-model', intervalMs: CHECK_INTERVAL_MS };
    for (;;) {
      await waitUnlessAborted(CHECK_INTERVAL_MS / 4, signal);
      if (signal.aborted) return;
      await this.scheduler.runIfDue(schedule, () => this.refreshUsedTables(signal), signal);
    }
  }

  async refreshUsedTables(signal?: AbortSignal): Promise<void> {
    const storage = await this.storageProvider.getStorage();
    const configuredAgeMs = this.settings.values.HQ_MCP_READ_MODEL_MAX_AGE_MS;
    const requirements = new Map<TableName, Requirement>();
    for (const table of TABLE_NAMES.filter((name) => this.settings.hasBackend(TABLES[name].system))) {
      const state = await storage.getState(table);
      const isUsed = state.usedAt > Date.now() - MAX_IDLE_MS;
      if (!isUsed && state.polledAt <= Date.now() - MAX_POLLING_IDLE_MS) continue;
      const maxAgeMs = isUsed ? configuredAgeMs : getPollingMaxAgeMs(state, configuredAgeMs);
      const finishedSince = Date.now() - maxAgeMs * REFRESH_AGE_SHARE;
      requirements.set(table, { generation: state.generation, finishedSince });
    }
    await this.synchronizer.synchronizeTables(requirements, { concurrency: 1, signal });
  }
}

import { randomUUID } from 'node:crypto';
import { getInstallationKey, listInstallationKeys } from '../../plan/storage/installation.js';
import { Settings } from '../../settings/settings.js';
import { Store } from '../../store/store.js';
import type { ToolCall } from '../../toolkit/index.js';
import type { Job } from '../job.js';
import { BackgroundTask, type BackgroundTaskHandler } from '../schedules/background-task.decorator.js';
import { waitUnlessAborted } from '../schedules/wait-unless-aborted.js';

const HEARTBEAT_INTERVAL_MS = 20_000;
const HEARTBEAT_TIMEOUT_MS = 3 * HEARTBEAT_INTERVAL_MS;

/** A read-only process or a bot's would only pause the jobs that it took. */
export function canRunJobs({ values }: Settings): boolean {
  return values.HQ_MCP_MODE === 'rw' && values.HQ_MCP_PROFILE === 'human';
}

/** Records that this process, `hq-mcp http` or `hq-mcp worker`, stays up to run jobs. */
@BackgroundTask({ name: 'job-worker-heartbeat' })
export class JobWorkers implements BackgroundTaskHandler {
  private readonly id = randomUUID();

  constructor(
    private readonly settings: Settings,
    private readonly store: Store,
  ) {}

  async runInBackground(signal: AbortSignal): Promise<void> {
    if (!canRunJobs(this.settings)) return;
    const database = await this.store.getDatabase();
    await database.deleteFrom('hq_job_workers').where('expires_at', '<', Date.now()).execute();
    for (; !signal.aborted; await waitUnlessAborted(HEARTBEAT_INTERVAL_MS, signal)) {
      const expires_at = Date.now() + HEARTBEAT_TIMEOUT_MS;
      await database
        .insertInto('hq_job_workers')
        .values(
          listInstallationKeys(this.settings).map((installation) => ({
            id: this.id,
            installation,
            expires_at,
          })),
        )
        .onConflict((conflict) => conflict.columns(['id', 'installation']).doUpdateSet({ expires_at }))
        .execute();
    }
    await database.deleteFrom('hq_job_workers').where('id', '=', this.id).execute();
  }

  async hasWorker(job: Job): Promise<boolean> {
    const row = await (
      await this.store.getDatabase()
    )
      .selectFrom('hq_job_workers')
      .select('id')
      .where('installation', '=', getInstallationKey(job))
      .where('expires_at', '>', Date.now())
      .executeTakeFirst();
    return row !== undefined;
  }

  async warnIfUnattended(call: ToolCall, job: Job): Promise<void> {
    // The job is stored already, so a failed lookup must not fail the call.
    if (await this.hasWorker(job).catch(() => false)) return;
    call.addWarning(
      'no_job_worker',
      call.caller.transport === 'stdio'
        ? 'No process will stay up to run this job: it advances only while this client stays open, and resumes at the next start.'
        : 'No process will stay up to run this job, so it waits until one starts.',
      'Run `hq-mcp worker` with the same settings.',
    );
  }
}

import { OpenWorkflow, defineWorkflowSpec, type Worker } from 'openworkflow';
import { DAY_MS } from '../../common/time.js';
import type { Settings } from '../../settings/settings.js';
import { PurgeSchedule } from '../../store/purge-schedule.js';
import type { Store } from '../../store/store.js';
import type { EngineStorage } from './engine-storage.js';

export interface EngineOptions {
  settings: Settings;
  store: Store;
  namespace: string;
  /** Must be safe to repeat: the engine runs an interrupted step again. `signal` aborts when the engine closes. */
  runSlice(jobId: string, signal: AbortSignal): Promise<{ isDone: boolean; waitMs: number }>;
}

const JOB_WORKFLOW = defineWorkflowSpec<{ jobId: string }, null>({ name: 'job', version: '1' });
const MAX_CONCURRENT_JOBS = 4;
/** The engine allows 1,000 steps in a run and replays them on each resumption, so a long job takes several runs. */
const MAX_SLICES_PER_RUN = 100;
const OPEN_RUN_STATUSES = new Set(['pending', 'running', 'sleeping']);

/** The adapter for openworkflow, which queues the jobs, leases each to one worker and times their waits. */
export class WorkflowEngine implements AsyncDisposable {
  private readonly client: OpenWorkflow;
  private readonly worker: Worker;
  private readonly closing = new AbortController();
  private readonly purgeSchedule = new PurgeSchedule();
  private readonly runsByJobId = new Map<string, { id: string; generation: number }>();
  private runningSliceCount = 0;

  private constructor(
    private readonly storage: EngineStorage,
    private readonly options: EngineOptions,
  ) {
    this.client = new OpenWorkflow({ backend: storage.backend });
    this.client.implementWorkflow(JOB_WORKFLOW, async ({ input, step }) => {
      for (let index = 0; index < MAX_SLICES_PER_RUN; index++) {
        const { isDone, waitMs } = await step.run({ name: `slice-${index}` }, () =>
          this.runSlice(input.jobId),
        );
        if (isDone) break;
        await step.sleep(`wait-${index}`, `${waitMs}ms`);
      }
      return null;
    });
    this.worker = this.client.newWorker({ concurrency: MAX_CONCURRENT_JOBS });
  }

  static async openEngine(options: EngineOptions): Promise<WorkflowEngine> {
    const { settings, store, namespace } = options;
    const url = settings.values.HQ_MCP_DATABASE_URL;
    const storage = url
      ? await (await import('./postgres-storage.js')).openPostgresStorage(url, store, namespace)
      : await (
          await import('./sqlite-storage.js')
        ).openSqliteStorage(settings.values.HQ_MCP_STATE_DIR, namespace);
    return new WorkflowEngine(storage, options);
  }

  get isIdle(): boolean {
    return this.runningSliceCount === 0;
  }

  /** Gives each of `jobIds` an open run, and starts the runs that are due. */
  async dispatchJobs(jobIds: string[]): Promise<void> {
    // Older than the engine's idempotency period, so that no key is reused while it still counts.
    await this.purgeSchedule.runIfDue(() => this.storage.deleteRuns(new Date(Date.now() - 2 * DAY_MS)));
    for (const jobId of jobIds) await this.ensureOpenRun(jobId);
    for (const jobId of this.runsByJobId.keys()) if (!jobIds.includes(jobId)) this.runsByJobId.delete(jobId);
    await this.worker.tick();
  }

  async [Symbol.asyncDispose](): Promise<void> {
    this.closing.abort();
    await this.worker.stop();
    await this.storage.backend.stop();
  }

  /** Every process derives the same idempotency keys, and so finds the same run. */
  private async ensureOpenRun(jobId: string): Promise<void> {
    const known = this.runsByJobId.get(jobId);
    const knownRun = known && (await this.storage.backend.getWorkflowRun({ workflowRunId: known.id }));
    if (knownRun && OPEN_RUN_STATUSES.has(knownRun.status)) return;
    for (let generation = known?.generation ?? 0; ; generation++) {
      const idempotencyKey = `${jobId}:${generation}`;
      const { workflowRun } = await this.client.runWorkflow(JOB_WORKFLOW, { jobId }, { idempotencyKey });
      this.runsByJobId.set(jobId, { id: workflowRun.id, generation });
      if (OPEN_RUN_STATUSES.has(workflowRun.status)) return;
    }
  }

  /** Every slice ends in a sleep, which releases the run: to other jobs, and at shutdown to other processes. */
  private async runSlice(jobId: string): ReturnType<EngineOptions['runSlice']> {
    this.runningSliceCount++;
    try {
      const { isDone, waitMs } = await this.options.runSlice(jobId, this.closing.signal);
      return { isDone, waitMs: Math.max(waitMs, 1) };
    } finally {
      this.runningSliceCount--;
    }
  }
}

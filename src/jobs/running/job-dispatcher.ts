import { existsSync } from 'node:fs';
import { computeHash } from '../../common/hash.js';
import { AuthorDirectory } from '../../plan/author-directory.js';
import { listInstallationKeys } from '../../plan/storage/installation.js';
import { Settings } from '../../settings/settings.js';
import { getStatePaths } from '../../store/state-paths.js';
import { Lease } from '../../store/locks/lease.js';
import { Store } from '../../store/store.js';
import { JobEvents } from '../job-events.js';
import { JobKindRegistry } from '../job-kind.js';
import { ACTIVE_STATUSES, type Job } from '../job.js';
import { BackgroundTask, type BackgroundTaskHandler } from '../schedules/background-task.decorator.js';
import { waitUnlessAborted } from '../schedules/wait-unless-aborted.js';
import { JobRepository } from '../storage/job.repository.js';
import { JobRunner } from './job-runner.js';
import { canRunJobs } from './job-workers.js';

const IDLE_POLL_MS = 2000;
const ACTIVE_POLL_MS = 200;
const LEASE_POLL_MS = 500;
const MAX_DISPATCHED_JOBS = 200;

/**
 * Hands the active jobs to the workflow engine, which is open only while there are any. `hq_jobs` is the source of
 * truth, so a job needs no row in the engine to survive, and any process can queue one.
 */
@BackgroundTask({ name: 'jobs', runsUnderStdio: true })
export class JobDispatcher implements BackgroundTaskHandler {
  constructor(
    private readonly settings: Settings,
    private readonly store: Store,
    private readonly authors: AuthorDirectory,
    private readonly kinds: JobKindRegistry,
    private readonly jobs: JobRepository,
    private readonly runner: JobRunner,
    private readonly events: JobEvents,
  ) {}

  async runInBackground(signal: AbortSignal): Promise<void> {
    if (!canRunJobs(this.settings)) return;
    while (!signal.aborted) {
      const { runnableSignal } = this.events;
      if ((await this.listRunnableJobs()).length > 0) await this.runEngineWithLease(signal);
      await waitUnlessAborted(IDLE_POLL_MS, AbortSignal.any([signal, runnableSignal]));
    }
  }

  /** The engine's SQLite backend has no busy timeout, so only the holder of a lease may open it. */
  private async runEngineWithLease(signal: AbortSignal): Promise<void> {
    if (this.settings.values.HQ_MCP_DATABASE_URL) return this.runEngine(signal);
    const lease = new Lease(await this.store.getDatabase());
    try {
      while (!(await lease.tryAcquire(`job-engine:${this.getNamespace()}`))) {
        await waitUnlessAborted(LEASE_POLL_MS, signal);
        if (signal.aborted || (await this.listRunnableJobs()).length === 0) return;
      }
      await this.runEngine(signal, () =>
        this.store.runTransaction((transaction) => lease.assertHeld(transaction)),
      );
    } finally {
      await lease.releaseAll();
    }
  }

  private async runEngine(signal: AbortSignal, assertHeld?: () => Promise<void>): Promise<void> {
    const { WorkflowEngine } = await import('../engine/workflow-engine.js');
    await using engine = await WorkflowEngine.openEngine({
      settings: this.settings,
      store: this.store,
      namespace: this.getNamespace(),
      runSlice: (jobId, engineSignal) => this.runner.runSlice(jobId, AbortSignal.any([signal, engineSignal])),
    });
    while (!signal.aborted) {
      const { runnableSignal } = this.events;
      const jobs = await this.listRunnableJobs();
      if (jobs.length === 0 && engine.isIdle) return;
      await assertHeld?.();
      await engine.dispatchJobs(jobs.map(({ id }) => id));
      await waitUnlessAborted(ACTIVE_POLL_MS, AbortSignal.any([signal, runnableSignal]));
    }
  }

  private async listRunnableJobs(): Promise<Job[]> {
    const { values } = this.settings;
    // A process that has never stored anything creates no file.
    if (!values.HQ_MCP_DATABASE_URL && !existsSync(getStatePaths(values).databaseFile)) return [];
    const { rows } = await this.jobs.listJobs(['assessing', ...ACTIVE_STATUSES], {
      limit: MAX_DISPATCHED_JOBS,
    });
    return rows
      .filter(({ author, kind }) => this.authors.canResolve(author) && this.kinds.hasKind(kind))
      .filter(({ callDeadlineMs = 0 }) => callDeadlineMs < Date.now())
      .reverse();
  }

  /** Processes share a queue only if they can run the same jobs. */
  private getNamespace(): string {
    return computeHash([listInstallationKeys(this.settings), this.authors.hasRemoteCallers]).slice(0, 12);
  }
}

import { Injectable } from '@nestjs/common';
import type { SelectQueryBuilder } from 'kysely';
import { DAY_MS } from '../../common/time.js';
import { getInstallationKey, listInstallationKeys } from '../../plan/storage/installation.js';
import { Settings } from '../../settings/settings.js';
import { toIndexKey, UNSETTLED } from '../../store/columns.js';
import { PurgeSchedule } from '../../store/purge-schedule.js';
import { Store } from '../../store/store.js';
import type { Database, Tables } from '../../store/tables.js';
import { ToolError } from '../../toolkit/index.js';
import type { Page, PageRequest } from '../../upstream/page.js';
import { FINISHED_STATUSES, type Job, type JobStatus } from '../job.js';

/** Longer than a plan can wait, also after it was revised. */
const UNSTARTED_RETENTION_MS = 3 * DAY_MS;
/** As long as its attempts, and so as long as it can be undone. */
const FINISHED_RETENTION_MS = 90 * DAY_MS;

@Injectable()
export class JobRepository {
  private readonly purgeSchedule = new PurgeSchedule();

  constructor(
    private readonly store: Store,
    private readonly settings: Settings,
  ) {}

  /** Held while the job is assessed or advanced, so that one process at a time works on it. */
  runWithJobLock<T>(jobId: string, work: () => Promise<T>): Promise<T> {
    return this.store.runWithLocks([`job:${jobId}`], work);
  }

  async insertJob(job: Job): Promise<void> {
    const database = await this.store.getDatabase();
    await this.purgeSchedule.runIfDue(() =>
      database.deleteFrom('hq_jobs').where('expires_at', '<', Date.now()).execute(),
    );
    await database.insertInto('hq_jobs').values(toRow(job)).execute();
  }

  async deleteJob(jobId: string): Promise<void> {
    await (await this.store.getDatabase()).deleteFrom('hq_jobs').where('id', '=', jobId).execute();
  }

  async findJob(jobId: string): Promise<Job | undefined> {
    const query = this.selectJobs(await this.store.getDatabase()).where('id', '=', toIndexKey(jobId));
    const row = await query.select('document').executeTakeFirst();
    return row && parseJob(row);
  }

  async getJob(jobId: string): Promise<Job> {
    const job = await this.findJob(jobId);
    if (!job) throw new ToolError('target_not_found', `There is no job with job_id=${jobId}`);
    return job;
  }

  /** Newest first. */
  async listJobs(statuses: readonly JobStatus[], { limit, offset = 0 }: PageRequest): Promise<Page<Job>> {
    const query = this.selectJobs(await this.store.getDatabase()).where('status', 'in', statuses);
    const rows = await query
      .select('document')
      .orderBy('created_at', 'desc')
      .orderBy('id')
      .limit(limit)
      .offset(offset)
      .execute();
    if (offset === 0 && rows.length < limit) return { rows: rows.map(parseJob), total: rows.length };
    const { total } = await query
      .select(({ fn }) => fn.countAll<number>().as('total'))
      .executeTakeFirstOrThrow();
    return { rows: rows.map(parseJob), total };
  }

  /** The jobs that had started, and finished after `sinceMs`. Oldest first. */
  async listFinishedSince(sinceMs: number): Promise<Job[]> {
    const rows = await this.selectJobs(await this.store.getDatabase())
      .select('document')
      .where('status', 'in', FINISHED_STATUSES)
      .where('expires_at', '>', sinceMs + FINISHED_RETENTION_MS)
      .orderBy('expires_at')
      .execute();
    return rows.map(parseJob);
  }

  /** Merges what `update` returns into the job, whose row stays locked meanwhile. Returns the new job. */
  updateJob(
    jobId: string,
    update: (job: Job, transaction: Database) => Partial<Job> | Promise<Partial<Job>>,
  ): Promise<Job> {
    return this.store.runFencedTransaction(async (transaction) => {
      const previous = await lockJob(transaction, jobId);
      const job = { ...previous, ...(await update(previous, transaction)) };
      const { status, expires_at, document } = toRow(job);
      await transaction
        .updateTable('hq_jobs')
        .set({ status, expires_at, document })
        .where('id', '=', jobId)
        .execute();
      return job;
    });
  }

  private selectJobs(database: Database): SelectQueryBuilder<Tables, 'hq_jobs', object> {
    return database
      .selectFrom('hq_jobs')
      .where('installation', 'in', listInstallationKeys(this.settings))
      .where('expires_at', '>', Date.now());
  }
}

/** Reads the job through an update, which locks its row until `transaction` ends. */
export async function lockJob(transaction: Database, jobId: string): Promise<Job> {
  const row = await transaction
    .updateTable('hq_jobs')
    .set((columns) => ({ created_at: columns.ref('created_at') }))
    .where('id', '=', jobId)
    .returning('document')
    .executeTakeFirst();
  if (!row) throw new ToolError('target_not_found', `There is no job with job_id=${jobId}`);
  return parseJob(row);
}

function parseJob({ document }: { document: string }): Job {
  return JSON.parse(document) as Job;
}

function toRow(job: Job): Tables['hq_jobs'] {
  const createdMs = Date.parse(job.createdAt);
  const finishedExpiryMs = job.finishedAt ? Date.parse(job.finishedAt) + FINISHED_RETENTION_MS : UNSETTLED;
  return {
    id: job.id,
    installation: getInstallationKey(job),
    status: job.status,
    created_at: createdMs,
    expires_at: job.startedAt ? finishedExpiryMs : createdMs + UNSTARTED_RETENTION_MS,
    document: JSON.stringify(job),
  };
}

import { Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { delay, pick } from 'es-toolkit';
import { ignoreErrorCode } from '../../common/private-files.js';
import { JobQueries } from '../../jobs/job-queries.js';
import type { JobView } from '../../jobs/job-views.js';
import { ACTIVE_STATUSES, hasStatus } from '../../jobs/job.js';
import { memberQuery, toItemQuery } from '../../jobs/member-query.js';
import { JobWorkers } from '../../jobs/running/job-workers.js';
import { JobRepository } from '../../jobs/storage/job.repository.js';
import { toToolError } from '../../toolkit/tool-error.js';
import { createApplicationContext } from '../application-context.js';
import { CommandError } from '../command-error.js';
import { type LaunchOptions, withSettings } from '../launch.js';
import { withStatusLine } from '../status-line.js';
import { formatJob, formatProgress } from './job-text.js';

interface JobsOptions extends LaunchOptions {
  members?: boolean;
  search?: string;
  status?: string;
  json?: boolean;
}

const LISTED_JOBS = 20;
const POLL_INTERVAL_MS = 500;

export function showJobs(typedJobId: string | undefined, options: JobsOptions): Promise<void> {
  const jobId = typedJobId?.trim().toLowerCase();
  const listsMembers = options.members ?? (options.search ?? options.status) !== undefined;
  if (listsMembers && !jobId) throw new CommandError('--members, --search and --status need a job_id.');
  return withSettings(options, async (settings) => {
    const app = await createApplicationContext(settings);
    const queries = app.get(JobQueries);
    try {
      if (!jobId) return await printJobs(queries, options);
      if (listsMembers) return await printMembers(queries, jobId, options);
      if (options.json) return printLine(JSON.stringify(await queries.getJob(jobId)));
      const job = await app.get(JobRepository).getJob(jobId);
      if (isInProgress(job) && !(await app.get(JobWorkers).hasWorker(job)))
        process.stderr.write(
          'warning: neither `hq-mcp worker` nor `hq-mcp http` is running, so the job may not advance\n',
        );
      await followJob(queries, jobId);
    } catch (error) {
      throw error instanceof CommandError ? error : new CommandError(toToolError(error).message);
    } finally {
      await app.close();
    }
  });
}

async function printJobs(queries: JobQueries, { json }: JobsOptions): Promise<void> {
  const { rows, total } = await queries.listJobs({ limit: LISTED_JOBS });
  if (json) return printLine(JSON.stringify({ jobs: rows, total }));
  printLine(
    [
      ...rows.map(formatJob),
      total === 0 ? 'There is no job.' : `${rows.length} of ${total} jobs, newest first.`,
    ].join('\n'),
  );
}

async function printMembers(queries: JobQueries, jobId: string, options: JobsOptions): Promise<void> {
  const { data: query, error } = memberQuery.safeParse(pick(options, ['search', 'status']));
  if (!query)
    throw new CommandError(
      error.issues.map(({ path, message }) => `--${path.join()}: ${message}`).join('\n'),
    );
  const lines = Readable.from(queries.readItemDetails(jobId, toItemQuery(query))).map(
    (item) => `${JSON.stringify(item)}\n`,
  );
  await ignoreErrorCode('EPIPE', pipeline(lines, process.stdout, { end: false }));
}

async function followJob(queries: JobQueries, jobId: string): Promise<void> {
  const job = await withStatusLine('', async (showStatus) => {
    for (;;) {
      const current = await queries.getJob(jobId);
      if (!isInProgress(current)) return current;
      showStatus(formatProgress(current));
      await delay(POLL_INTERVAL_MS);
    }
  });
  printLine(formatJob(job));
  if (!hasStatus(job, ['completed', 'planned'])) process.exitCode = 1;
}

function isInProgress(job: Pick<JobView, 'status'>): boolean {
  return hasStatus(job, ['assessing', ...ACTIVE_STATUSES]);
}

function printLine(text: string): void {
  process.stdout.write(`${text}\n`);
}

import { Injectable } from '@nestjs/common';
import { JobRepository } from '../../../jobs/storage/job.repository.js';
import type { Finding } from '../finding.js';
import type { Check, CheckContext } from './check.js';

const MAX_JOBS_READ = 100;

@Injectable()
export class JobCheck implements Check {
  readonly name = 'jobs';
  readonly backends = [];
  readonly cadence = 'light';

  constructor(private readonly jobs: JobRepository) {}

  async listFindings(context: CheckContext): Promise<Finding[]> {
    const { rows, total } = await this.jobs.listJobs(['paused'], { limit: MAX_JOBS_READ });
    if (total > rows.length) context.markUndetermined();
    return rows.map(({ id, tool, reason }) => ({
      severity: 'warning',
      kind: 'jobs_paused',
      resource: { id: `job:${id}`, name: tool },
      summary: 'A job is paused, until somebody resumes or cancels it.',
      count: 1,
      examples: [{ job_id: id, reason: reason?.code ?? null }],
      calls: [{ tool: 'job_status', arguments: { job_id: id }, why: 'See why, and what is left' }],
    }));
  }
}

import { Injectable } from '@nestjs/common';
import { JobQueries } from '../../../jobs/job-queries.js';
import type { ReadContext } from '../../../toolkit/index.js';
import type { Dataset, Row } from './dataset.js';

const BATCH_SIZE = 1000;
const COLUMNS = [
  'shm_user_id',
  'user_service_id',
  'remna_user_id',
  'tool',
  'status',
  'reason',
  'detail',
  'planned_amount',
  'plan_id',
];

/** Every item of a job, including the members that its plan left out. */
@Injectable()
export class JobDataset {
  constructor(private readonly jobs: JobQueries) {}

  async openDataset(jobId: string, context: ReadContext): Promise<Dataset> {
    const asOf = new Date().toISOString();
    const job = await this.jobs.getJob(jobId);
    if (!job.finished_at)
      context.addWarning(
        'job_not_finished',
        `job_id=${jobId} has status=${job.status}, so its items are not final.`,
      );
    return { columns: COLUMNS, batches: this.readBatches(jobId), asOf };
  }

  private async *readBatches(jobId: string): AsyncIterable<Row[]> {
    const rows: Row[] = [];
    for await (const item of this.jobs.readItemDetails(jobId)) {
      rows.push({ ...item, planned_amount: item.amount });
      if (rows.length === BATCH_SIZE) yield rows.splice(0);
    }
    yield rows;
  }
}

import { Injectable } from '@nestjs/common';
import { isEqual } from 'es-toolkit';
import { Store } from '../../store/store.js';
import { ACTIVE_STATUSES, type ItemOutcome, type Job } from '../job.js';
import { insertItems, JobItemRepository, updateItems } from '../storage/job-item.repository.js';
import { JobRepository } from '../storage/job.repository.js';
import { SEQUENCE_KIND, type StepData, type StepItem } from './sequence.js';

const MAX_STEPS = 1000;
const MAX_OPEN_JOBS = 1000;

/** A sequence's steps are its job's items. */
@Injectable()
export class SequenceRepository {
  constructor(
    private readonly store: Store,
    private readonly jobs: JobRepository,
    private readonly items: JobItemRepository,
  ) {}

  listSteps(jobId: string): Promise<StepItem[]> {
    return this.items.listItems<StepData>(jobId, {}, MAX_STEPS);
  }

  /** Idempotent, since an assessment can be repeated. */
  async insertSteps(jobId: string, items: StepItem[]): Promise<void> {
    if (items.length > MAX_STEPS) throw new RangeError(`${items.length} steps exceed ${MAX_STEPS}`);
    if ((await this.items.countItems(jobId, {})) > 0) return;
    await this.store.runFencedTransaction((transaction) => insertItems(transaction, jobId, items));
  }

  setOutcome(jobId: string, { position, status }: StepItem, outcome: ItemOutcome): Promise<void> {
    return this.store.runFencedTransaction((transaction) =>
      updateItems(transaction, jobId, [{ position, ...outcome }], [status]),
    );
  }

  /** Describes an unfinished sequence on the same target that started before `job`. */
  async findConflict(job: Job): Promise<string | undefined> {
    const { rows } = await this.jobs.listJobs([...ACTIVE_STATUSES, 'paused'], { limit: MAX_OPEN_JOBS });
    const getOrder = ({ startedAt, id }: Job): string => `${startedAt} ${id}`;
    const other = rows.find(
      (each) =>
        each.kind === SEQUENCE_KIND &&
        isEqual(each.target, job.target) &&
        (!job.startedAt || getOrder(each) < getOrder(job)),
    );
    return other && `job_id=${other.id}, made by ${other.tool}, is ${other.status} on the same target`;
  }
}

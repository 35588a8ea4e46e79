import { Injectable } from '@nestjs/common';
import { cloneDeepWith, sumBy } from 'es-toolkit';
import { listEffects, summarizeEffects } from '../plan/approval/review/effect-views.js';
import { NO_EFFECTS } from '../plan/policy/effects.js';
import { PlanRepository } from '../plan/storage/plan.repository.js';
import { Redactor } from '../redaction/redactor.js';
import { escapeLine } from '../redaction/visible-text.js';
import type { Page, PageRequest } from '../upstream/page.js';
import { JobKindRegistry } from './job-kind.js';
import type { ItemDetails, ItemView, JobView } from './job-views.js';
import {
  ACTIVE_STATUSES,
  getAttemptId,
  hasStatus,
  type Job,
  JOB_STATUSES,
  type JobItem,
  type JobStatus,
} from './job.js';
import { type ItemFilter, JobItemRepository } from './storage/job-item.repository.js';
import { JobRepository } from './storage/job.repository.js';

export type ItemQuery = Pick<ItemFilter, 'statuses' | 'search'>;

const MAX_REASONS = 8;
/** A job that is only planned is listed among the plans. */
const LISTED_STATUSES = JOB_STATUSES.filter((status) => status !== 'planned');

/** Read access to jobs and their items, for tools, the approval routes, the console, monitoring and exports. */
@Injectable()
export class JobQueries {
  constructor(
    private readonly kinds: JobKindRegistry,
    private readonly jobs: JobRepository,
    private readonly items: JobItemRepository,
    private readonly planRepository: PlanRepository,
    private readonly redactor: Redactor,
  ) {}

  /** Newest first. */
  async listJobs(
    page: PageRequest,
    statuses: readonly JobStatus[] = LISTED_STATUSES,
  ): Promise<Page<JobView>> {
    const { rows, total } = await this.jobs.listJobs(statuses, page);
    return { rows: await Array.fromAsync(rows, (job) => this.describeJob(job)), total };
  }

  async getJob(jobId: string): Promise<JobView> {
    return this.describeJob(await this.jobs.getJob(jobId));
  }

  async describeJob(job: Job): Promise<JobView> {
    const outcomes = (await this.items.countOutcomes(job.id)).toSorted((a, b) => b.count - a.count);
    const counts: JobView['counts'] = {};
    const reasons: JobView['reasons'] = {};
    for (const { status, reason, count } of outcomes) {
      counts[status] = (counts[status] ?? 0) + count;
      if (reason === undefined) continue;
      const countsByReason = (reasons[status] ??= {});
      const key =
        reason in countsByReason || Object.keys(countsByReason).length < MAX_REASONS ? reason : 'other';
      countsByReason[key] = (countsByReason[key] ?? 0) + count;
    }
    const { itemsPerSecond } = job;
    const openCount = (counts.pending ?? 0) + (counts.running ?? 0);
    return {
      job_id: job.id,
      ...(await this.getStatus(job)),
      tool: job.tool,
      steps: job.stepTools,
      by: job.author.name,
      approved_by: job.approvedBy,
      undoes: job.undoes,
      total: sumBy(outcomes, ({ status, count }) => (status === 'left_out' ? 0 : count)),
      counts,
      reasons,
      sequence: this.kinds.hasKind(job.kind)
        ? await this.kinds.getKind(job.kind).describeSequence?.(job)
        : undefined,
      seconds_left:
        itemsPerSecond && hasStatus(job, ACTIVE_STATUSES) ? Math.ceil(openCount / itemsPerSecond) : null,
      created_at: job.createdAt,
      started_at: job.startedAt,
      finished_at: job.finishedAt,
    };
  }

  /** Without names, for a tool's result. */
  listItems(jobId: string, query: ItemQuery, page: PageRequest): Promise<Page<ItemView>> {
    return this.readItemPage(jobId, query, page, toItemView);
  }

  listItemDetails(jobId: string, query: ItemQuery, page: PageRequest): Promise<Page<ItemDetails>> {
    return this.readItemPage(jobId, query, page, (job, item) => this.toItemDetails(job, item));
  }

  /** Every matching item, a few hundred in memory at a time. */
  async *readItemDetails(jobId: string, query: ItemQuery = {}): AsyncIterable<ItemDetails> {
    const job = await this.jobs.getJob(jobId);
    for await (const items of this.items.readItemBatches(jobId, query))
      yield* items.map((item) => this.toItemDetails(job, item));
  }

  private async readItemPage<View>(
    jobId: string,
    query: ItemQuery,
    { limit, offset }: PageRequest,
    toView: (job: Job, item: JobItem) => View,
  ): Promise<Page<View>> {
    const job = await this.jobs.getJob(jobId);
    // The count reads an index, and the search for a page that does not exist would read every item.
    const total = await this.items.countItems(jobId, query);
    const items = total > (offset ?? 0) ? await this.items.listItems(jobId, query, limit, offset) : [];
    return { rows: items.map((item) => toView(job, item)), total };
  }

  private async getStatus({ id, status, reason }: Job): Promise<Pick<JobView, 'status' | 'reason'>> {
    if (status !== 'planned') return { status, reason };
    const plan = await this.planRepository.findPlan(id);
    if (plan && Date.parse(plan.expiresAt) > Date.now()) return { status };
    // The plan is also gone once the job has started.
    const current = await this.jobs.getJob(id);
    if (current.status !== 'planned') return { status: current.status, reason: current.reason };
    return {
      status: 'cancelled',
      reason: { code: 'plan_closed', message: 'Its plan expired, or was rejected or cancelled.' },
    };
  }

  private toItemDetails(job: Job, item: JobItem): ItemDetails {
    const { subjects = [], effects, diff = [], amount = null } = item.planned ?? {};
    const allEffects = { ...NO_EFFECTS, ...effects };
    const formatValue = (value: unknown): string =>
      JSON.stringify(this.redactor.redactValue(value)) ?? '(none)';
    const details: ItemDetails = {
      ...toItemView(job, item),
      subjects: subjects.map(({ type, id, name }) => `${type} ${id} ${JSON.stringify(name)}`),
      effects: listEffects(allEffects).map(({ label }) => label),
      changes: diff.map(({ path, from, to }) => `${path}: ${formatValue(from)} -> ${formatValue(to)}`),
      amount,
      subject_details: subjects,
      effect_totals: summarizeEffects(allEffects),
    };
    return cloneDeepWith(details, (value, key) =>
      typeof value === 'string' && key !== 'plan_id'
        ? this.redactor.redactText(escapeLine(value))
        : undefined,
    );
  }
}

function toItemView({ id, stepTools }: Job, item: JobItem): ItemView {
  const { member, step, status, reason, detail, claimCount } = item;
  const plan_id = claimCount > 0 && status !== 'pending' ? getAttemptId(id, item) : undefined;
  return { ...member, tool: stepTools[step] ?? '', status, reason, detail, plan_id };
}

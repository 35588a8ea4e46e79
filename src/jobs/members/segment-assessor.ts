import { Injectable } from '@nestjs/common';
import { compact, pick } from 'es-toolkit';
import { ToolCall, ToolError } from '../../toolkit/index.js';
import { CallScope } from '../../upstream/call-scope.js';
import { Settings } from '../../settings/settings.js';
import type { JobReview } from '../job-capability.js';
import type { JobAssessment, JobContext } from '../job-kind.js';
import type { Job } from '../job.js';
import { type SegmentMember, SegmentSource } from '../segment-source.js';
import { insertItems, JobItemRepository } from '../storage/job-item.repository.js';
import { JobRepository } from '../storage/job.repository.js';
import { addPage, type AssessmentTotals, countIncluded, createTotals } from './assessment-totals.js';
import { MemberSteps } from './member-steps.js';
import { type AssessedPage, PageAssessor, type PageContext } from './page-assessor.js';
import type { MemberData, SegmentDefinition } from './segment-job.js';

type AssessingJob = Job<SegmentDefinition, AssessmentTotals>;

const PAGE_SIZE = 200;

/** Assesses a job page by page. Each page is stored with the totals so far, so any process can continue. */
@Injectable()
export class SegmentAssessor {
  constructor(
    private readonly settings: Settings,
    private readonly segments: SegmentSource,
    private readonly steps: MemberSteps,
    private readonly pages: PageAssessor,
    private readonly jobs: JobRepository,
    private readonly items: JobItemRepository,
  ) {}

  async assessJob(job: AssessingJob, context: JobContext): Promise<JobAssessment> {
    let totals = job.state ?? createTotals(job.definition.steps.length);
    const getPageContext = (): PageContext => ({ ...context, job, firstPosition: totals.itemCount + 1 });
    const storePage = async ({ items, writes }: AssessedPage, cursor: number): Promise<void> => {
      totals = { ...addPage(totals, items, writes), cursor };
      await this.jobs.updateJob(job.id, async ({ status }, transaction) => {
        if (status !== 'assessing')
          throw new ToolError('precondition_failed', `job_id=${job.id} has status=${status}`);
        await insertItems(transaction, job.id, items);
        return { state: totals };
      });
    };

    if (job.undoes) {
      const filter = { statuses: ['applied', 'partial'] as const, afterPosition: totals.cursor };
      for await (const items of this.items.readItemBatches(job.undoes, filter, PAGE_SIZE))
        await storePage(
          await this.pages.assessReversals(getPageContext(), job.undoes, items),
          items.at(-1)?.position ?? 0,
        );
    } else {
      for await (const members of this.readPages(job.definition.segmentId ?? '', totals.cursor))
        await storePage(
          await this.pages.assessMembers(getPageContext(), members),
          totals.cursor + members.length,
        );
    }
    return this.summarizeJob(job, context, totals);
  }

  /** A client's members stay in one page. */
  private async *readPages(segmentId: string, skippedCount: number): AsyncIterable<SegmentMember[]> {
    let page: SegmentMember[] = [];
    let readCount = 0;
    for await (const members of this.segments.readMemberBatches(segmentId)) {
      for (const member of members) {
        if (readCount++ < skippedCount) continue;
        const isSameClient = member.shm_user_id !== null && member.shm_user_id === page.at(-1)?.shm_user_id;
        if (page.length >= PAGE_SIZE && !isSameClient) {
          yield page;
          page = [];
        }
        page.push(member);
      }
    }
    if (page.length > 0) yield page;
  }

  private async summarizeJob(
    job: AssessingJob,
    context: JobContext,
    totals: AssessmentTotals,
  ): Promise<JobAssessment> {
    const steps = totals.steps.map(({ included, leftOut }, index) => ({
      tool: job.stepTools[index] ?? '',
      included,
      left_out: leftOut,
    }));
    if (countIncluded(totals) === 0) {
      const reasons = steps
        .flatMap(({ left_out }) => Object.entries(left_out))
        .map(([reason, count]) => `${reason}: ${count}`);
      const source = job.undoes
        ? `job_id=${job.undoes} has no item to undo`
        : `segment_id=${job.definition.segmentId} has no eligible member`;
      throw new ToolError(
        job.undoes ? 'not_reversible' : 'no_change',
        `${source}${reasons.length > 0 ? ` (${reasons.join('; ')})` : ''}`,
      );
    }
    const reviews = job.undoes ? [] : await this.reviewSteps(job, context, totals);
    const previews = compact(reviews.map(({ preview }) => preview));
    const stepPreview = previews.length > 1 ? { steps: previews } : previews[0];
    const { possible, impossible } = totals.undoNotes;
    return {
      ...pick(totals, ['quotaUsage', 'dailyUsage', 'effects', 'sideEffects', 'risks', 'requestHash']),
      summary: {
        steps,
        sample: totals.sample,
        preview: job.definition.preview ? { ...job.definition.preview, ...stepPreview } : stepPreview,
      },
      approvalReasons: reviews.flatMap(({ approvalReasons = [] }) => approvalReasons),
      undo: { possible: possible !== undefined, note: compact([possible, impossible]).join(' ') },
    };
  }

  private async reviewSteps(
    job: AssessingJob,
    { author, signal }: JobContext,
    totals: AssessmentTotals,
  ): Promise<JobReview[]> {
    const reviews: JobReview[] = [];
    const scope = { timeoutMs: this.settings.values.HQ_MCP_CALL_TIMEOUT_MS, signal };
    for (const [index, definition] of job.definition.steps.entries()) {
      const step = this.steps.getStep(author, definition);
      if (!step.capability.reviewJob) continue;
      const items = await this.items.listItems<MemberData>(job.id, { statuses: ['pending'], step: index }, 1);
      if (items.length === 0) continue;
      const includedCount = totals.steps[index]?.included ?? 0;
      const review = await CallScope.runInScope(scope, async () =>
        step.capability.reviewJob?.(step.createInput(items), includedCount, new ToolCall(step.spec, author)),
      );
      reviews.push(review ?? {});
    }
    return reviews;
  }
}

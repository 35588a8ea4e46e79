import { Injectable } from '@nestjs/common';
import { MAX_TELEGRAM_TEXT_LENGTH } from '../../../channels/telegram.client.js';
import { computeHash } from '../../../common/hash.js';
import { JobQueries } from '../../../jobs/job-queries.js';
import { listTotalEffects } from '../../../plan/approval/review/effect-views.js';
import { type PlanReview, PlanReviewer } from '../../../plan/approval/review/plan-reviewer.js';
import { formatReview, formatStatedReason } from '../../../plan/approval/review/review-text.js';
import type { Plan } from '../../../plan/plan.js';
import { Redactor } from '../../../redaction/redactor.js';
import { escapeLine } from '../../../redaction/visible-text.js';
import { ToolError } from '../../../toolkit/index.js';
import { PlanAlerts } from '../sources/plan-alerts.js';
import { formatTime } from './alert-text.js';
import { anonymizeReview } from './anonymous-review.js';
import type { Decision } from './plan-buttons.js';

export interface PlanMessage {
  text: string;
  decisions: Decision[];
  /** From `computeAnnotationHash`. */
  annotationHash: string;
}

/** What the outbox stores of a message that still has buttons. */
export interface DisplayedMessage extends PlanMessage {
  messageId: number;
}

/** Leaves room for the line that is appended when the plan stops waiting. */
const MAX_TEXT_LENGTH = MAX_TELEGRAM_TEXT_LENGTH - 300;
const MAX_STATED_REASON_LENGTH = 1500;

/** Covers what the author can add to a waiting plan without changing its version. */
export function computeAnnotationHash({ statedReason, confirmedBy }: Plan): string {
  return computeHash([statedReason, confirmedBy]);
}

/** Renders a waiting plan as plain text. Only a change that is shown whole gets an Approve button. */
@Injectable()
export class PlanMessages {
  constructor(
    private readonly plans: PlanAlerts,
    private readonly reviewer: PlanReviewer,
    private readonly jobs: JobQueries,
    private readonly redactor: Redactor,
  ) {}

  /** Undefined if that version of the plan is no longer waiting. */
  async findMessage(alertId: string): Promise<PlanMessage | undefined> {
    const plan = (await this.plans.readWaitingPlans()).get(alertId);
    return plan && this.createMessage(plan);
  }

  async createMessage(plan: Plan): Promise<PlanMessage> {
    try {
      const original = await this.reviewer.createReview(plan);
      const { review, withheldReason } = anonymizeReview(
        original,
        await this.hasMembers(plan),
        this.redactor,
      );
      if (withheldReason) return this.createSummary(plan, withheldReason, review);
      const text = this.frameText(plan, [
        formatReview(review),
        ...(plan.job ? [`Each item is listed ${this.formatReviewLocation(plan)}`] : []),
      ]);
      if (text.length > MAX_TEXT_LENGTH) return this.createSummary(plan, 'it is too long', review);
      return { text, decisions: ['approve', 'reject'], annotationHash: computeAnnotationHash(plan) };
    } catch (error) {
      if (!(error instanceof ToolError)) throw error;
      return this.createSummary(plan, `its details cannot be read (${error.code})`, {});
    }
  }

  private createSummary(plan: Plan, reason: string, review: Pick<PlanReview, 'stated_reason'>): PlanMessage {
    const { tool, by, effects } = this.plans.describePlan(plan);
    const text = this.frameText(plan, [
      `${plan.undoes ? 'Undo of ' : ''}${tool}, planned by ${escapeLine(by)}`,
      ...listTotalEffects(effects).map(({ label }) => `  ${label}`),
      ...formatStatedReason({ stated_reason: review.stated_reason?.slice(0, MAX_STATED_REASON_LENGTH) }),
      `The change cannot be shown whole here, because ${reason}.`,
      `Review it ${this.formatReviewLocation(plan)}`,
    ]);
    return { text, decisions: ['reject'], annotationHash: computeAnnotationHash(plan) };
  }

  private formatReviewLocation(plan: Plan): string {
    const { url } = this.plans.describePlan(plan);
    return url ? `at ${url}` : `in a terminal: hq-mcp approve ${plan.id}`;
  }

  private frameText({ id, isRevised, expiresAt }: Plan, lines: string[]): string {
    const heading = `A ${isRevised ? 'revised ' : ''}plan is waiting for approval.`;
    return [heading, '', ...lines, '', `Plan ${id}, until ${formatTime(expiresAt)}`].join('\n');
  }

  /** Whether it is a job over customers, whose plan lists no subjects. */
  private async hasMembers({ id, job }: Plan): Promise<boolean> {
    if (!job) return false;
    const { rows } = await this.jobs.listItems(id, {}, { limit: 1 });
    return rows.some((item) => (item.shm_user_id ?? item.user_service_id ?? item.remna_user_id) !== null);
  }
}

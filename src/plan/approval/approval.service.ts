import { Injectable } from '@nestjs/common';
import { pick } from 'es-toolkit';
import { Journal } from '../../audit/journal.js';
import { Redactor } from '../../redaction/redactor.js';
import { Settings } from '../../settings/settings.js';
import type { Caller } from '../../toolkit/caller.js';
import { type ToolCall, ToolError } from '../../toolkit/index.js';
import { PlanRepository } from '../storage/plan.repository.js';
import { type PlanSummary, toPlanSummary } from '../plan-views.js';
import { isWaitingForApproval, type Plan } from '../plan.js';
import { RejectionRepository } from '../storage/rejection.repository.js';
import { type PlanReview, PlanReviewer } from './review/plan-reviewer.js';
import { AuthorConfirmer, type DeferredOutcome } from './author-confirmer.js';
import { formatReview } from './review/review-text.js';

/** A client does not say how much of a message it displays. This is the lowest text limit reported for one. */
const MAX_ELICITATION_LENGTH = 2048;

/** Approval by a person. No tool exposes it, since a model that repeats a plan id gives no consent. */
@Injectable()
export class ApprovalService {
  constructor(
    private readonly planRepository: PlanRepository,
    private readonly journal: Journal,
    private readonly redactor: Redactor,
    private readonly settings: Settings,
    private readonly reviewer: PlanReviewer,
    private readonly rejections: RejectionRepository,
    private readonly authorCalls: AuthorConfirmer,
  ) {}

  async listWaitingPlans(): Promise<PlanSummary[]> {
    return (await this.planRepository.listOpenPlans())
      .filter(isWaitingForApproval)
      .map((plan) => this.redactSummary(plan));
  }

  /** Open plans, by whether they still need a person. */
  countOpenPlans(): Promise<{ waiting: number; ready: number }> {
    return this.planRepository.countOpenPlans();
  }

  async getReview(planId: string): Promise<PlanReview> {
    return this.reviewer.createReview(await this.planRepository.getOpenPlan(planId));
  }

  /**
   * `version` is that of the review that `approver` saw. Without it, only a plan that never changed is approved.
   * Returns the outcome of applying the plan, if its author asked for `apply_when_approved`.
   */
  async approvePlan(
    planId: string,
    approver: Caller,
    version?: string,
  ): Promise<DeferredOutcome | undefined> {
    const { confirmedBy } = await this.recordApproval(planId, approver, version);
    return confirmedBy && this.authorCalls.confirmAsAuthor(planId, confirmedBy);
  }

  /** The plan waits again. Confirming claims a plan under the same lock, so one of the two is refused. */
  withdrawApproval(planId: string, approver: Caller): Promise<void> {
    return this.planRepository.runWithPlanLock(async () => {
      const plan = await this.planRepository.getOpenPlan(planId);
      if (plan.approval?.by === undefined)
        throw new ToolError('precondition_failed', `plan_id=${planId} has no approval to withdraw`);
      await this.planRepository.savePlan({
        ...plan,
        approval: { ...plan.approval, by: undefined },
        withdrawalCount: (plan.withdrawalCount ?? 0) + 1,
      });
      await this.journal.appendEvent(approver, { outcome: 'withdrawn', ...getJournalKeys(plan) });
    });
  }

  /** Unlike a cancellation, a rejection is reported to the author, and makes an equal plan wait for a person. */
  rejectPlan(planId: string, approver: Caller, reason = ''): Promise<void> {
    return this.planRepository.runWithPlanLock(async () => {
      const plan = await this.planRepository.getOpenPlan(planId);
      const rejection = { by: approver.name, reason: this.redactor.redactText(reason).trim() || undefined };
      await this.rejections.saveRejection(plan, {
        plan_id: planId,
        at: new Date().toISOString(),
        ...rejection,
      });
      await this.planRepository.discardPlan(plan);
      await this.journal.appendEvent(approver, { outcome: 'cancelled', ...getJournalKeys(plan), rejection });
    });
  }

  /** Stores the author's `reason` for the approver, if the plan is waiting for one. */
  saveStatedReason(planId: string, author: Caller, reason: string): Promise<void> {
    return this.planRepository.runWithPlanLock(async () => {
      const plan = await this.planRepository.findPlan(planId);
      if (!plan || !isWaitingForApproval(plan)) return;
      await this.planRepository.savePlan({
        ...(await this.planRepository.getOpenPlan(planId, author)),
        statedReason: this.redactor.redactText(reason),
      });
    });
  }

  cancelPlan(planId: string, author: Caller): Promise<void> {
    return this.planRepository.runWithPlanLock(async () => {
      const plan = await this.planRepository.getOpenPlan(planId, author);
      await this.planRepository.discardPlan(plan);
      await this.journal.appendEvent(author, { outcome: 'cancelled', ...getJournalKeys(plan) });
    });
  }

  /** Asks the person at the client, if the whole plan fits in the question. Without a decision it stays waiting. */
  async requireApproval(call: ToolCall, plan: Plan): Promise<void> {
    if (!isWaitingForApproval(plan)) return;
    const review = await this.reviewer.createReview(plan);
    const text = formatReview(review);
    const isTooLong = text.length > MAX_ELICITATION_LENGTH;
    const decision = isTooLong ? undefined : await call.requestDecision(text);
    if (decision?.action === 'approve') {
      await this.recordApproval(plan.id, call.caller, review.version);
      return;
    }
    if (decision?.action === 'reject') {
      await this.rejectPlan(plan.id, call.caller, decision.reason);
      await this.planRepository.refuseIfRejected(plan.id);
    }
    const sizeNote =
      isTooLong && call.caller.transport === 'stdio'
        ? `It is too long to approve in this client (${text.length} characters; the limit is ${MAX_ELICITATION_LENGTH}). `
        : '';
    throw new ToolError('approval_required', `A person must approve this plan: ${plan.approval?.reason}`, {
      remedy: sizeNote + this.getApprovalInstructions(plan, call.caller),
    });
  }

  getApprovalInstructions(
    { id, confirmedBy }: Pick<Plan, 'id' | 'confirmedBy'>,
    { transport }: Caller,
  ): string {
    const isRemote = transport === 'mcp' || transport === 'rest';
    const url = this.settings.values.HQ_MCP_PUBLIC_URL;
    if (isRemote && url)
      return `Ask another person to approve it at ${url}/console#${id}${confirmedBy ? '' : ' and then confirm it'}.`;
    const command = `hq-mcp approve ${id}${isRemote ? ' --url <this server>' : ''}`;
    return `Ask a person to run \`${command}\` in a terminal of their own${confirmedBy ? '' : ', then confirm it'}.`;
  }

  private recordApproval(planId: string, approver: Caller, version?: string): Promise<Plan> {
    return this.planRepository.runWithPlanLock(async () => {
      const plan = await this.planRepository.getOpenPlan(planId);
      // On stdio the answer comes from the person at the author's client, who has no name of their own.
      if (approver.transport !== 'stdio' && approver.name === plan.author.name)
        throw new ToolError(
          'approval_required',
          `${approver.name} is the author of plan_id=${planId}; somebody other than its author must approve it`,
        );
      const approvedBy = plan.approval?.by ?? approver.name;
      // With `confirmedBy`, approving again is how a process that knows the author applies the plan.
      if (approver.transport !== 'stdio' && approvedBy !== approver.name && !plan.confirmedBy)
        throw new ToolError('precondition_failed', `plan_id=${planId} is already approved by ${approvedBy}`);
      const review = await this.reviewer.createReview(plan);
      if (version === undefined ? plan.isRevised : version !== review.version) {
        throw new ToolError(
          'state_changed',
          `plan_id=${planId} has been revised, and version=${version ?? '(none)'} is not its current version`,
          {
            remedy: 'Nothing was approved. Read the plan again, and approve the version that it then shows.',
          },
        );
      }
      await this.journal.appendEvent(approver, {
        outcome: 'approved',
        ...getJournalKeys(plan),
        version: review.version,
      });
      await this.planRepository.savePlan({
        ...plan,
        approval: { reason: 'None was needed.', rules: [], ...plan.approval, by: approver.name },
      });
      return plan;
    });
  }

  private redactSummary(plan: Plan): PlanSummary {
    return this.redactor.redactValue(toPlanSummary(plan)) as PlanSummary;
  }
}

function getJournalKeys(plan: Plan): Pick<Plan, 'tool' | 'target' | 'subjects'> & { plan_id: string } {
  return { plan_id: plan.id, ...pick(plan, ['tool', 'target', 'subjects']) };
}

import { randomUUID } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import { noop, pick } from 'es-toolkit';
import { Journal } from '../audit/journal.js';
import { Settings } from '../settings/settings.js';
import { computeHash } from '../common/hash.js';
import { Vault } from '../store/vault.js';
import { hashSecretArguments } from '../toolkit/arguments/secret-arguments.js';
import { type ToolCall, ToolError } from '../toolkit/index.js';
import { PlanApplier } from './apply/plan-applier.js';
import { rejectRedactionMarkers } from './plan-assessment.js';
import { ApprovalRequirement } from './approval/approval-requirement.js';
import { ApprovalService } from './approval/approval.service.js';
import { AttemptRepository } from './storage/attempt.repository.js';
import { CapGate } from './policy/cap-gate.js';
import { Drafter } from './drafter.js';
import { PlanRepository } from './storage/plan.repository.js';
import { toPlanResult } from './plan-views.js';
import { JobPlanHandler } from './job-plan-handler.js';
import { computePlanExpiry, type Plan } from './plan.js';
import type { WriteRequest } from './request-hash.js';
import { PlanReviewer } from './approval/review/plan-reviewer.js';
import { WriterRegistry } from './writer-registry.js';
import type { ConfirmationOutput, JobPlanOutput, PlanOutput } from './write-output.js';

/** Implements the two calls of every write: creating a plan, which changes nothing, and confirming it. */
@Injectable()
export class Planner {
  constructor(
    private readonly settings: Settings,
    private readonly tools: WriterRegistry,
    private readonly drafter: Drafter,
    private readonly requirement: ApprovalRequirement,
    private readonly reviewer: PlanReviewer,
    private readonly caps: CapGate,
    private readonly planRepository: PlanRepository,
    private readonly attempts: AttemptRepository,
    private readonly approvals: ApprovalService,
    private readonly applier: PlanApplier,
    private readonly journal: Journal,
    private readonly vault: Vault,
    private readonly jobs: JobPlanHandler,
  ) {}

  createPlan(call: ToolCall, input: object): Promise<PlanOutput> {
    rejectRedactionMarkers(input);
    return this.issuePlan(call, { tool: call.tool.name, input }, hashSecretArguments(call.tool, input));
  }

  async planUndo(call: ToolCall, planId: string): Promise<JobPlanOutput> {
    const attempt = await this.attempts.findAttempt(planId);
    if (!attempt)
      throw new ToolError(
        'plan_not_found',
        `No plan with plan_id=${planId} has been applied in the last 90 days`,
      );
    if (attempt.jobId === planId) return this.jobs.planUndo(call, planId);
    return this.issuePlan(call, { tool: attempt.tool, input: {}, undoes: planId }, {});
  }

  /** `input` is given when the write tool is called again with `plan_id`, and omitted by `ops_confirm`. */
  async confirmPlan(call: ToolCall, planId: string, input?: object): Promise<ConfirmationOutput> {
    call.subject = { plan_id: planId };
    const plan = await this.planRepository.getOpenPlan(planId, call.caller).catch(async (error: unknown) => {
      if (error instanceof ToolError && error.code === 'plan_not_found')
        await this.jobs.refuseIfUnplanned(planId, call.caller);
      throw error;
    });
    Object.assign(call.subject, pick(plan, ['target', 'subjects']));
    if (
      input &&
      (plan.tool !== call.tool.name ||
        computeHash(hashSecretArguments(call.tool, input)) !== computeHash(plan.input))
    ) {
      throw new ToolError(
        'plan_mismatch',
        `plan_id=${planId} was made by ${plan.tool}, and this call has another tool or other arguments`,
        {
          remedy: 'ops_confirm needs only its id.',
        },
      );
    }
    this.tools.getAuthorizedWriter(call.caller, plan.tool);
    await this.approvals.requireApproval(call, plan);
    const confirmation = plan.job
      ? await this.jobs.startJob(call, plan)
      : await this.applier.applyPlan(call, plan, input ?? (await this.loadFullInput(plan)));
    // Other writes have made the plan need approval since it was issued, and it is waiting now.
    return confirmation ?? this.confirmPlan(call, planId, input);
  }

  /** Drafts `plan` again and writes nothing. Throws `state_changed` if confirming it would. */
  async assertPlanCurrent(call: ToolCall, plan: Plan): Promise<void> {
    await this.applier.recheckPreconditions(call, plan, await this.loadFullInput(plan));
  }

  private async issuePlan(
    call: ToolCall,
    request: WriteRequest,
    hashedInput: Record<string, unknown>,
  ): Promise<PlanOutput> {
    const drafted = await this.drafter.draftRequest(call, request);
    const { draft, diff, preconditions, quotaUsage, effects, requestHash } = drafted;
    call.subject = pick(draft, ['target', 'subjects']);
    const installation = this.settings.getInstallationId(draft.target.system);
    const { approval, rejectedBefore } = await this.requirement.evaluateWrite({
      effects,
      installation,
      requestHash,
    });
    const plan: Plan = {
      id: randomUUID(),
      ...pick(request, ['tool', 'undoes']),
      author: pick(call.caller, ['name', 'profile']),
      installation,
      requestHash,
      input: hashedInput,
      ...pick(draft, ['target', 'subjects', 'locks', 'before', 'after', 'sideEffects', 'undo']),
      diff,
      preconditions,
      quotaUsage,
      effects,
      approval,
      rejectedBefore,
      createdAt: new Date().toISOString(),
      expiresAt: computePlanExpiry(approval),
    };

    await this.caps
      .runWithinCaps(drafted, call, async () => {
        if (computeHash(hashedInput) !== computeHash(request.input)) {
          plan.fullInput = await this.vault.saveItem({
            kind: 'arguments',
            target: plan.id,
            payload: request.input,
          });
        }
        plan.documentDiffs = await this.reviewer.saveDocumentDiffs(plan.id, draft);
        const details = pick(plan, ['tool', 'target', 'subjects', 'input', 'undoes', 'before', 'after']);
        await this.journal.appendEvent(call.caller, {
          outcome: 'planned',
          plan_id: plan.id,
          ...details,
          stakes: quotaUsage,
        });
        await this.planRepository.savePlan(plan);
      })
      .catch(async (error: unknown) => {
        if (plan.fullInput ?? plan.documentDiffs) await this.planRepository.discardPlan(plan).catch(noop);
        throw error;
      });
    return toPlanResult(plan, this.approvals.getApprovalInstructions(plan, call.caller));
  }

  private async loadFullInput({ id, input, fullInput }: Plan): Promise<object> {
    const vaultItem =
      fullInput === undefined
        ? { payload: input }
        : await this.vault.findItem<object>(fullInput, 'arguments', id);
    if (!vaultItem)
      throw new ToolError(
        'plan_not_found',
        `The secret arguments of plan_id=${id} are missing from the backups`,
      );
    return vaultItem.payload;
  }
}

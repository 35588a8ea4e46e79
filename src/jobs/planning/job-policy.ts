import { Injectable } from '@nestjs/common';
import { ApprovalRequirement } from '../../plan/approval/approval-requirement.js';
import { createApprovalRequest, type Plan } from '../../plan/plan.js';
import type { ApprovalReason } from '../../plan/policy/approval-rules.js';
import { CapGate } from '../../plan/policy/cap-gate.js';
import type { CappedWrite } from '../../plan/policy/cap.guards.js';
import { NO_EFFECTS } from '../../plan/policy/effects.js';
import { describeRejection, RejectionRepository } from '../../plan/storage/rejection.repository.js';
import { Settings } from '../../settings/settings.js';
import { type ToolCall, ToolError } from '../../toolkit/index.js';
import type { Job, JobBudget, PlannedWrite } from '../job.js';
import { JobItemRepository } from '../storage/job-item.repository.js';
import { mergeEffects, NO_USAGE } from './effect-totals.js';

type Requirement = Pick<Plan, 'approval' | 'rejectedBefore'>;

/** A job within the ordinary caps follows the ordinary policy. Beyond them, a person must grant its budget. */
@Injectable()
export class JobPolicy {
  constructor(
    private readonly settings: Settings,
    private readonly caps: CapGate,
    private readonly requirement: ApprovalRequirement,
    private readonly rejections: RejectionRepository,
    private readonly items: JobItemRepository,
  ) {}

  /** Throws `cap_exceeded` for a job that no approval can allow. */
  async evaluateJob(call: ToolCall, job: Job, budget: JobBudget, requestHash: string): Promise<Requirement> {
    const capError = await this.findCapError(call, budget);
    if (capError) await this.assertGrantable(call, budget, capError);
    // Within the cap on one operation, the items are few enough to load.
    const writes = capError ? [] : await this.listPlannedWrites(job.id);
    const effects = capError ? NO_EFFECTS : mergeEffects(writes.map((write) => write.effects));
    const ordinary = await this.requirement.evaluateWrite({
      effects,
      installation: job.installation,
      requestHash,
    });
    if (this.settings.values.HQ_MCP_APPROVAL === 'never') return ordinary;

    const own = createApprovalRequest([
      ...(capError ? [describeBudget(budget, capError)] : []),
      ...budget.approvalReasons.map((message): ApprovalReason => ({ rule: 'job_review', message })),
      ...(await this.findRejectedWrite(job, writes)),
    ]);
    if (!own || !ordinary.approval) return { ...ordinary, approval: own ?? ordinary.approval };
    const { reason, rules } = ordinary.approval;
    return { ...ordinary, approval: { reason: `${own.reason} ${reason}`, rules: [...own.rules, ...rules] } };
  }

  private async findCapError(call: ToolCall, usage: CappedWrite): Promise<ToolError | undefined> {
    try {
      await this.caps.runWithinCaps(usage, call, () => Promise.resolve());
      return undefined;
    } catch (error) {
      if (error instanceof ToolError && error.code === 'cap_exceeded') return error;
      throw error;
    }
  }

  private async assertGrantable(
    call: ToolCall,
    { quotaUsage }: JobBudget,
    capError: ToolError,
  ): Promise<void> {
    const { values } = this.settings;
    if (values.HQ_MCP_APPROVAL === 'never')
      throw new ToolError('cap_exceeded', capError.message, {
        remedy:
          'With HQ_MCP_APPROVAL=never no approval lifts a cap; use a smaller segment, or have the operator raise the cap.',
      });
    const limits = [
      ['number of users', quotaUsage.users, 'HQ_MCP_MAX_JOB_USERS'],
      ['amount', quotaUsage.amount, 'HQ_MCP_MAX_JOB_AMOUNT'],
    ] as const;
    for (const [noun, value, variable] of limits) {
      if (value !== null && value <= values[variable]) continue;
      throw new ToolError(
        'cap_exceeded',
        `The ${noun}, ${value ?? 'unknown'}, is over the cap of ${values[variable]} for one job`,
        {
          remedy: `Nothing is trimmed to fit; the operator sets ${variable}.`,
        },
      );
    }
    // A job's budget does not include hosting cost.
    const dailyUsage = { ...NO_USAGE, monthlyCost: quotaUsage.monthlyCost };
    const costError = await this.findCapError(call, { quotaUsage: NO_USAGE, dailyUsage });
    if (costError) throw costError;
  }

  private async listPlannedWrites(jobId: string): Promise<PlannedWrite[]> {
    const batches = await Array.fromAsync(this.items.readItemBatches(jobId, { statuses: ['pending'] }));
    return batches.flat().flatMap(({ planned }) => planned ?? []);
  }

  /** Otherwise a job would repeat a write that a person has rejected. */
  private async findRejectedWrite({ installation }: Job, writes: PlannedWrite[]): Promise<ApprovalReason[]> {
    for (const { requestHash } of writes) {
      const rejection = await this.rejections.findByRequest({ installation, requestHash });
      if (rejection)
        return [
          {
            rule: 'rejected_before',
            message: `One of its writes was rejected before, ${describeRejection(rejection)}.`,
          },
        ];
    }
    return [];
  }
}

function describeBudget(
  { quotaUsage: { users, amount }, risks }: JobBudget,
  capError: ToolError,
): ApprovalReason {
  return {
    rule: 'job_budget',
    message: [
      `${capError.message}. Approval grants this job ${users} users and an amount of ${amount}, outside the daily totals.`,
      ...risks,
    ].join(' '),
  };
}

import { Injectable } from '@nestjs/common';
import { Journal } from '../../audit/journal.js';
import { Settings } from '../../settings/settings.js';
import { Store } from '../../store/store.js';
import type { Caller } from '../../toolkit/caller.js';
import { ToolError } from '../../toolkit/index.js';
import { CallScope } from '../../upstream/call-scope.js';
import { UpstreamError } from '../../upstream/upstream-error.js';
import { AttemptRepository } from '../storage/attempt.repository.js';
import type { VerificationResult, Target } from '../draft.js';
import { PlanRepository } from '../storage/plan.repository.js';
import { type AttemptRecord, getPlanLockName, isPossiblyInFlight, isUnsettled } from '../plan.js';
import { WriterRegistry } from '../writer-registry.js';

export interface UnclosedAttempt {
  id: string;
  plan_id: string;
  at: string;
  ageMinutes: number;
  tool: string;
  caller: string;
  target: Target;
  /** Its process may still be running. */
  possiblyInFlight: boolean;
  /** The result of verifying the write now. */
  backend: VerificationResult | { effect: 'unknown'; error: string };
}

/** Attempts whose process died, or whose effect was not found. */
@Injectable()
export class UnclosedAttempts {
  constructor(
    private readonly planRepository: PlanRepository,
    private readonly attempts: AttemptRepository,
    private readonly store: Store,
    private readonly tools: WriterRegistry,
    private readonly journal: Journal,
    private readonly settings: Settings,
  ) {}

  countAttempts(): Promise<number> {
    return this.attempts.countUnsettledAttempts();
  }

  /** Oldest first. With `jobId`, only those of that job's items. */
  async listAttempts(jobId?: string): Promise<UnclosedAttempt[]> {
    const attempts = (await this.attempts.listUnsettledAttempts()).filter(
      (attempt) => jobId === undefined || attempt.jobId === jobId,
    );
    const timeoutMs = this.settings.values.HQ_MCP_CALL_TIMEOUT_MS / 2;
    return CallScope.runInScope({ timeoutMs }, () =>
      Promise.all(attempts.map((attempt) => this.describeAttempt(attempt))),
    );
  }

  async inspectAttempt(planId: string, timeoutMs: number): Promise<UnclosedAttempt> {
    const attempt = await this.getUnsettledAttempt(planId);
    return CallScope.runInScope({ timeoutMs }, () => this.describeAttempt(attempt));
  }

  /** Records the operator's `outcome` for `planId`, which unblocks writes with the same request hash. */
  async settleAttempt(planId: string, outcome: 'verified' | 'not_applied', operator: Caller): Promise<void> {
    const { undoes } = await this.getSettleableAttempt(planId);
    // A process that is still applying the plan holds this lock, whatever the clock says.
    return this.store.runWithLocks([getPlanLockName(planId, undoes)], async () => {
      const attempt = await this.getSettleableAttempt(planId);
      const { tool, target, subjects, id } = attempt;
      await this.journal.appendEvent(operator, {
        outcome: 'settled',
        tool,
        plan_id: planId,
        target,
        subjects,
        attempt: id,
        verification: { outcome },
      });
      await this.attempts.closeAttempt({ ...attempt, outcome });
      const plan = await this.planRepository.findPlan(planId);
      if (plan) await this.planRepository.discardPlan(plan);
    });
  }

  private async getUnsettledAttempt(planId: string): Promise<AttemptRecord> {
    const attempt = await this.attempts.findAttempt(planId);
    if (!attempt || !isUnsettled(attempt))
      throw new ToolError('plan_not_found', `No unclosed attempt has plan_id=${planId}`);
    return attempt;
  }

  private async getSettleableAttempt(planId: string): Promise<AttemptRecord> {
    const attempt = await this.getUnsettledAttempt(planId);
    if (isPossiblyInFlight(attempt))
      throw new ToolError(
        'busy',
        `The process of plan_id=${planId} may be running until ${attempt.deadline}`,
      );
    return attempt;
  }

  private async describeAttempt(attempt: AttemptRecord): Promise<UnclosedAttempt> {
    const { id, planId, startedAt, tool, author, target } = attempt;
    return {
      id,
      plan_id: planId,
      at: startedAt,
      ageMinutes: Math.floor((Date.now() - Date.parse(startedAt)) / 60_000),
      tool,
      caller: author.name,
      target,
      possiblyInFlight: isPossiblyInFlight(attempt),
      backend: await this.readBackendState(attempt),
    };
  }

  private async readBackendState(attempt: AttemptRecord): Promise<UnclosedAttempt['backend']> {
    if (attempt.isDamaged) return { effect: 'unknown', error: 'its stored record was damaged' };
    try {
      return (
        (await this.tools.findWriter(attempt.tool)?.verifyWrite(attempt)) ?? {
          effect: 'unknown',
          error: 'this version has no such tool',
        }
      );
    } catch (error) {
      if (error instanceof UpstreamError || error instanceof ToolError)
        return { effect: 'unknown', error: error.message };
      throw error;
    }
  }
}

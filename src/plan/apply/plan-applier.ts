import { randomUUID } from 'node:crypto';
import { type BeforeApplicationShutdown, Injectable } from '@nestjs/common';
import { attemptAsync, noop, pick } from 'es-toolkit';
import pRetry from 'p-retry';
import { DAY_MS } from '../../common/time.js';
import { Journal, type JournalOutcome } from '../../audit/journal.js';
import { Settings } from '../../settings/settings.js';
import { Store } from '../../store/store.js';
import { Vault } from '../../store/vault.js';
import { type NextCall, type ToolCall, ToolError } from '../../toolkit/index.js';
import { CallScope } from '../../upstream/call-scope.js';
import { findChangedPreconditions } from '../plan-assessment.js';
import { ApprovalRequirement, isCoveredByApproval } from '../approval/approval-requirement.js';
import { AttemptRepository } from '../storage/attempt.repository.js';
import type { VerificationOutcome } from '../draft.js';
import { type AssessedDraft, Drafter } from '../drafter.js';
import { PlanRepository } from '../storage/plan.repository.js';
import { toRollbackCall } from '../plan-views.js';
import { type AttemptRecord, getPlanLockName, type Plan } from '../plan.js';
import { CapGate } from '../policy/cap-gate.js';
import { MAX_READ_BACK_MS, performAndReadBack, type WriteOutcome } from './read-back.js';
import { RejectionRepository } from '../storage/rejection.repository.js';
import { PlanReviewer } from '../approval/review/plan-reviewer.js';
import type { ConfirmationOutput } from '../write-output.js';

export const JOURNAL_OUTCOMES: Record<VerificationOutcome, JournalOutcome> = {
  verified: 'applied',
  accepted: 'applied',
  partial: 'applied',
  not_applied: 'failed',
  unknown: 'unknown',
};

/** Long enough for a database to restart. */
export const STORE_RETRY_OPTIONS = { retries: 12, minTimeout: 100, maxTimeout: 2000 };
const STATE_ERROR_CODES = new Set(['precondition_failed', 'target_not_found', 'no_change']);

/** Applies a plan at most once: lock, read again, claim, journal, write, read back, close. */
@Injectable()
export class PlanApplier implements BeforeApplicationShutdown {
  private readonly inFlight = new Set<Promise<unknown>>();

  constructor(
    private readonly settings: Settings,
    private readonly store: Store,
    private readonly vault: Vault,
    private readonly planRepository: PlanRepository,
    private readonly attempts: AttemptRepository,
    private readonly drafter: Drafter,
    private readonly requirement: ApprovalRequirement,
    private readonly rejections: RejectionRepository,
    private readonly reviewer: PlanReviewer,
    private readonly caps: CapGate,
    private readonly journal: Journal,
  ) {}

  /** Undefined when the plan turns out to need an approval that it lacks; it is then stored as waiting. */
  applyPlan(call: ToolCall, plan: Plan, input: object): Promise<ConfirmationOutput | undefined> {
    const timeoutMs = this.settings.values.HQ_MCP_CALL_TIMEOUT_MS;
    const result = this.store.runWithLocks(
      [...plan.locks, getPlanLockName(plan.id, plan.undoes)],
      async () => {
        await this.planRepository.getOpenPlan(plan.id);
        await this.attempts.refuseIfWriteInFlight(plan.locks);
        // A new timeout, since waiting for approval or for the locks may have exhausted the call's.
        const drafted = await CallScope.runInScope({ timeoutMs }, () =>
          this.recheckPreconditions(call, plan, input),
        );
        const attempt = await this.beginAttempt(call, plan, drafted, timeoutMs);
        if (!attempt) return undefined;
        const result = await this.finishAttempt(
          call,
          attempt,
          await performAndReadBack(drafted, attempt, timeoutMs),
        );
        // The attempt already refuses the plan, and a plan that is left is purged.
        await this.planRepository.discardPlan(plan).catch(noop);
        return result;
      },
    );
    this.inFlight.add(result);
    return result.finally(() => this.inFlight.delete(result));
  }

  async beforeApplicationShutdown(): Promise<void> {
    while (this.inFlight.size > 0) await Promise.allSettled(this.inFlight);
  }

  async recheckPreconditions(call: ToolCall, plan: Plan, input: object): Promise<AssessedDraft> {
    const remedy = 'Nothing was sent. Make a new plan.';
    const drafted = await this.drafter
      .draftRequest(call, { tool: plan.tool, input, undoes: plan.undoes })
      .catch((error: unknown) => {
        if (!(error instanceof ToolError) || !STATE_ERROR_CODES.has(error.code)) throw error;
        throw new ToolError('state_changed', `Precondition failed for plan_id=${plan.id}: ${error.message}`, {
          remedy,
        });
      });
    const changedNames = findChangedPreconditions(plan, drafted);
    if (changedNames.length > 0)
      throw new ToolError(
        'state_changed',
        `Precondition failed for plan_id=${plan.id}; changed since it was made: ${changedNames.join(', ')}`,
        {
          remedy,
        },
      );
    return drafted;
  }

  /** Persists the backup, the claim and the `applying` record before sending. On failure the plan stays usable. */
  private async beginAttempt(
    call: ToolCall,
    plan: Plan,
    drafted: AssessedDraft,
    timeoutMs: number,
  ): Promise<AttemptRecord | undefined> {
    const { writer, draft } = drafted;
    const attempt: AttemptRecord = {
      id: randomUUID(),
      planId: plan.id,
      ...pick(plan, ['tool', 'target', 'author', 'installation', 'undoes', 'undo', 'locks']),
      ...pick(drafted, ['effects', 'quotaUsage', 'dailyUsage', 'isRestoration', 'requestHash']),
      subjects: draft.subjects,
      deduplicationKeys: draft.deduplicationKeys,
      change: draft.change,
      backup: draft.backup && (await this.vault.saveItem(draft.backup)),
      startedAt: new Date().toISOString(),
      deadline: new Date(Date.now() + timeoutMs + (draft.queuedForMs ?? 0) + MAX_READ_BACK_MS).toISOString(),
    };
    const details = {
      ...pick(plan, ['tool', 'target', 'input', 'undoes']),
      ...pick(draft, ['subjects', 'before', 'after']),
      backup: attempt.backup,
    };
    const calls = writer.writes.map(({ endpoint }) => endpoint);
    try {
      if (!(await this.planRepository.runWithPlanLock(() => this.claimPlan(call, attempt, drafted))))
        return await this.deleteUnusedBackup(attempt);
      await this.journal.appendEvent(
        call.caller,
        { outcome: 'applying', plan_id: plan.id, ...details, calls },
        attempt.id,
      );
    } catch (error) {
      // The claim may have been committed even though the store's response was lost.
      const [releaseError] =
        error instanceof ToolError
          ? []
          : await attemptAsync(() => pRetry(() => this.attempts.releaseClaim(attempt), STORE_RETRY_OPTIONS));
      if (!releaseError) await this.deleteUnusedBackup(attempt);
      throw error;
    }
    return attempt;
  }

  private async deleteUnusedBackup({ backup }: AttemptRecord): Promise<undefined> {
    if (backup) await this.vault.deleteItem(backup).catch(noop);
  }

  /** Under the global lock, so that concurrent plans cannot each pass a limit that they exceed together. */
  private async claimPlan(
    call: ToolCall,
    attempt: AttemptRecord,
    { draft, diff }: AssessedDraft,
  ): Promise<boolean> {
    const plan = await this.planRepository.getOpenPlan(attempt.planId);
    const current = { ...(await this.requirement.evaluateWrite(attempt)), effects: attempt.effects };
    const isApproved = isCoveredByApproval(plan, {
      ...current,
      hasDocuments: Boolean(draft.documents?.length),
    });
    attempt.approvedBy = plan.approval?.by;
    await this.caps.runWithinCaps(attempt, call, async () => {
      if (isApproved) {
        // A person has overruled the rejection.
        if (current.rejectedBefore && current.approval) await this.rejections.clearRequest(attempt);
        return this.attempts.claimPlan(attempt);
      }
      await this.planRepository.savePlan({
        ...plan,
        ...current,
        ...pick(draft, ['subjects', 'sideEffects']),
        diff,
        documentDiffs: await this.reviewer.saveDocumentDiffs(plan.id, draft),
        isRevised: plan.approval !== undefined,
        expiresAt: new Date(Date.now() + DAY_MS).toISOString(),
      });
      if (plan.documentDiffs) await this.vault.deleteItem(plan.documentDiffs).catch(noop);
    });
    return isApproved;
  }

  private async finishAttempt(
    call: ToolCall,
    attempt: AttemptRecord,
    { outcome, observed, next: followUps, error }: WriteOutcome,
  ): Promise<ConfirmationOutput> {
    const { planId: plan_id, tool, target, subjects, backup } = attempt;
    const verification = { outcome, error };
    const event = {
      outcome: JOURNAL_OUTCOMES[outcome],
      tool,
      plan_id,
      target,
      subjects,
      attempt: attempt.id,
      verification,
      result: observed,
    };
    const recordId = randomUUID();
    try {
      await pRetry(() => this.journal.appendEvent(call.caller, event, recordId), STORE_RETRY_OPTIONS);
      await pRetry(() => this.attempts.closeAttempt({ ...attempt, outcome }), STORE_RETRY_OPTIONS);
    } catch {
      call.addWarning(
        'audit_write_failed',
        'This outcome could not be stored, so ops_audit will list the attempt as unclosed.',
      );
    }

    const isApplied = outcome === 'verified' || outcome === 'accepted';
    const next: NextCall[] =
      outcome === 'unknown'
        ? [
            {
              tool: 'ops_audit',
              arguments: { plan_id },
              why: 'It may still take effect: check again, and do not repeat it',
            },
          ]
        : followUps;
    return {
      status: isApplied ? 'applied' : outcome,
      tool,
      plan_id,
      verification,
      result: observed,
      backup,
      rollback:
        isApplied || outcome === 'partial' ? toRollbackCall({ id: plan_id, undo: attempt.undo }) : undefined,
      next,
    };
  }
}

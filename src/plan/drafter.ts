import { Injectable } from '@nestjs/common';
import { Vault } from '../store/vault.js';
import { type ToolCall, ToolError } from '../toolkit/index.js';
import { CallScope } from '../upstream/call-scope.js';
import { type PlanAssessment, assessDraft } from './plan-assessment.js';
import { AttemptRepository } from './storage/attempt.repository.js';
import type { Draft } from './draft.js';
import { type AttemptRecord, isUnsettled } from './plan.js';
import { HistoryRepository } from './policy/history.repository.js';
import { Policy, type PolicyAssessment } from './policy/policy.js';
import { computeRequestHash, type WriteRequest } from './request-hash.js';
import { WriterRegistry } from './writer-registry.js';
import type { Writer } from './writer.js';

export interface AssessedDraft extends PlanAssessment, PolicyAssessment {
  writer: Writer;
  draft: Draft<unknown, unknown>;
  requestHash: string;
}

/** Runs a writer's draft and the checks on it. Planning and confirming both use it, so they check the same things. */
@Injectable()
export class Drafter {
  constructor(
    private readonly tools: WriterRegistry,
    private readonly attempts: AttemptRepository,
    private readonly history: HistoryRepository,
    private readonly policy: Policy,
    private readonly vault: Vault,
  ) {}

  async draftRequest(call: ToolCall, { tool, input, undoes }: WriteRequest): Promise<AssessedDraft> {
    const writer = this.tools.getAuthorizedWriter(call.caller, tool);
    const requestHash = computeRequestHash({ tool, input, undoes });
    rejectUnsettledRepeat(await this.attempts.findUnsettledAttempt(requestHash));

    const undone = undoes === undefined ? undefined : await this.getUndoableAttempt(undoes);
    // In a scope of its own, so that no earlier read of this call is reused.
    const draft = await CallScope.runWithTimeFraction(1, () =>
      undone ? this.draftUndo(call, writer, undone) : writer.draftChange(input, call),
    );
    rejectUnsettledRepeat(await this.history.findDuplicate(draft.deduplicationKeys ?? [], 'unsettled'));
    if (!undone && !('allow_duplicate' in input && input.allow_duplicate))
      await this.policy.rejectDuplicate(draft.deduplicationKeys ?? []);
    if (draft.backup) await this.vault.assertWritable();
    const assessment = this.policy.evaluateDraft(draft, undone);
    return { ...assessDraft(draft, assessment), ...assessment, writer, draft, requestHash };
  }

  private async getUndoableAttempt(planId: string): Promise<AttemptRecord> {
    const [attempt, undone] = await Promise.all([
      this.attempts.findAttempt(planId),
      this.attempts.findUndoAttempt(planId),
    ]);
    if (undone && undone.outcome !== 'partial')
      throw new ToolError(
        'not_reversible',
        `plan_id=${planId} has been undone already, by plan ${undone.planId}`,
      );
    if (attempt?.outcome === 'not_applied')
      throw new ToolError('not_reversible', `plan_id=${planId} was not applied, so there is nothing to undo`);
    if (!attempt || isUnsettled(attempt)) {
      throw new ToolError('outcome_unsettled', `The outcome of plan_id=${planId} is unknown`, {
        remedy: `A person settles it with: hq-mcp settle ${planId}`,
      });
    }
    return attempt;
  }

  private async draftUndo(
    call: ToolCall,
    writer: Writer,
    attempt: AttemptRecord,
  ): Promise<Draft<unknown, unknown>> {
    if (!attempt.undo.possible || !writer.draftUndo)
      throw new ToolError(
        'not_reversible',
        `plan_id=${attempt.planId} cannot be undone. ${attempt.undo.note}`,
      );

    const [draft, { effect }] = await Promise.all([
      writer.draftUndo(attempt, call),
      writer.verifyWrite(attempt),
    ]);
    const stateWarnings =
      effect === 'whole'
        ? []
        : ['The state is no longer as that plan left it; compare `before` with what you expect.'];
    return { ...draft, sideEffects: [...stateWarnings, attempt.undo.note, ...draft.sideEffects] };
  }
}

function rejectUnsettledRepeat(open: AttemptRecord | undefined): void {
  if (!open) return;
  throw new ToolError('outcome_unsettled', `An equal write, plan ${open.planId}, may yet take effect`, {
    remedy: `ops_audit shows what the backend says of it now; a person settles it with: hq-mcp settle ${open.planId}`,
  });
}

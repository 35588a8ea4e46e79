import { Injectable } from '@nestjs/common';
import { MINUTE_MS } from '../../common/time.js';
import type { VerificationResult } from '../../plan/index.js';
import { type AttemptRecord, isUnsettled } from '../../plan/plan.js';
import { AttemptRepository } from '../../plan/storage/attempt.repository.js';
import { WriterRegistry } from '../../plan/writer-registry.js';
import { Settings } from '../../settings/settings.js';
import type { Caller } from '../../toolkit/caller.js';
import { ToolError } from '../../toolkit/index.js';
import { CallScope } from '../../upstream/call-scope.js';
import { getAttemptId, type ItemOutcome, type Job } from '../job.js';
import { StepRecorder } from '../steps/step-recorder.js';
import { toItemOutcome } from '../steps/step-write.js';
import type { StepItem } from './sequence.js';
import { SequenceRepository } from './sequence.repository.js';

const MAX_CLAIMS = 3;
const QUEUED_WRITE_TIMEOUT_MS = 5 * MINUTE_MS;
const LOST_WRITE_DETAIL = 'It had no response, and its effect was absent at its deadline';

/** The next step must not start before this one's effect is seen, or is known to be absent. */
export function isUnconfirmed({ status, reason }: StepItem): boolean {
  return status === 'unknown' || reason === 'queued_by_backend';
}

/** Finds the outcome of a write whose response was lost, or that the backend queued, by reading the backend. */
@Injectable()
export class StepSettler {
  constructor(
    private readonly settings: Settings,
    private readonly attempts: AttemptRepository,
    private readonly writers: WriterRegistry,
    private readonly recorder: StepRecorder,
    private readonly repository: SequenceRepository,
  ) {}

  /** False while the outcome can still change. */
  async settleStep(job: Job, item: StepItem, author: Caller): Promise<boolean> {
    const planId = getAttemptId(job.id, item);
    const attempt = await this.attempts.findAttempt(planId);
    if (!attempt) throw new ToolError('plan_not_found', `The attempt plan_id=${planId} is missing`);
    const writer = this.writers.getAuthorizedWriter(author, attempt.tool);
    // Before the read, so that an absence counts only if it was seen after the deadline.
    const nowMs = Date.now();
    const { effect, observed } = await CallScope.runInScope(
      { timeoutMs: this.settings.values.HQ_MCP_CALL_TIMEOUT_MS },
      () => writer.verifyWrite(attempt),
    );

    if (item.status !== 'unknown') {
      const outcome = classifyQueuedWrite(attempt, effect, nowMs);
      if (outcome) await this.repository.setOutcome(job.id, item, outcome);
      return outcome !== undefined;
    }
    if (effect !== 'whole' && isUnsettled(attempt) && nowMs < Date.parse(attempt.deadline)) return false;
    const outcome = (
      { whole: 'verified', under_way: 'accepted', part: 'partial', none: 'not_applied' } as const
    )[effect];
    const verification = {
      outcome,
      observed,
      next: [],
      error: effect === 'none' ? LOST_WRITE_DETAIL : undefined,
    };
    // Every write of a sequence sets a state or creates a uniquely named resource, so a late first one adds nothing.
    const isRepeated = effect === 'none' && item.claimCount < MAX_CLAIMS;
    await this.recorder.recordResults(job.id, author, [
      {
        item,
        attempt: { ...attempt, outcome },
        verification,
        outcome: isRepeated ? { status: 'pending' } : toItemOutcome(writer, attempt, verification),
      },
    ]);
    return true;
  }
}

function classifyQueuedWrite(
  { startedAt, deadline }: AttemptRecord,
  effect: VerificationResult['effect'],
  nowMs: number,
): ItemOutcome | undefined {
  if (effect === 'whole') return { status: 'applied' };
  const timeoutAtMs =
    effect === 'under_way' ? Date.parse(startedAt) + QUEUED_WRITE_TIMEOUT_MS : Date.parse(deadline);
  // `partial`, because it may still take effect and must then be compensated.
  return nowMs < timeoutAtMs
    ? undefined
    : { status: 'partial', detail: 'The backend accepted it, and did not finish it in time' };
}

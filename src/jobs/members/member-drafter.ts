import { Injectable } from '@nestjs/common';
import { chunk, mapAsync, pick } from 'es-toolkit';
import type { DiffRow } from '../../plan/draft.js';
import { Drafter } from '../../plan/drafter.js';
import { assessDraft } from '../../plan/plan-assessment.js';
import { HistoryRepository } from '../../plan/policy/history.repository.js';
import { Policy } from '../../plan/policy/policy.js';
import { computeRequestHash } from '../../plan/request-hash.js';
import { AttemptRepository } from '../../plan/storage/attempt.repository.js';
import { Settings } from '../../settings/settings.js';
import { UNSETTLED } from '../../store/columns.js';
import { ToolCall, ToolError } from '../../toolkit/index.js';
import { CallScope } from '../../upstream/call-scope.js';
import { UpstreamError } from '../../upstream/upstream-error.js';
import { IneligibleMembersError } from '../job-capability.js';
import type { JobContext } from '../job-kind.js';
import type { StepPart, StepWrite } from '../steps/step-write.js';
import { type Exclusion, toExclusion } from './exclusion.js';
import type { MemberStep } from './member-steps.js';
import { DONE_BEFORE_REASON, type MemberItem } from './segment-job.js';
import { splitDraft } from './split-draft.js';

export interface MemberPart extends StepPart<MemberItem> {
  locks: string[];
  diff: DiffRow[];
}

export interface MemberWrite extends StepWrite<MemberItem> {
  parts: MemberPart[];
}

export interface DraftedMembers {
  writes: MemberWrite[];
  exclusions: Map<MemberItem, Exclusion>;
  /** The items whose state could not be read. */
  failures: Map<MemberItem, UpstreamError>;
}

interface DraftRun extends JobContext, DraftedMembers {
  step: MemberStep;
  checkPart?(part: MemberPart, call: ToolCall): Exclusion | undefined;
}

/** Drafts a step for many members, so that one ineligible member never rejects the rest. Plans and runs both use it. */
@Injectable()
export class MemberDrafter {
  constructor(
    private readonly settings: Settings,
    private readonly drafter: Drafter,
    private readonly policy: Policy,
    private readonly history: HistoryRepository,
    private readonly attempts: AttemptRepository,
  ) {}

  /** Each write covers exactly the items in its `parts`. `checkPart` can exclude an item once it is drafted. */
  async draftMembers(
    context: JobContext,
    step: MemberStep,
    items: MemberItem[],
    checkPart?: DraftRun['checkPart'],
  ): Promise<DraftedMembers> {
    const run: DraftRun = {
      ...context,
      step,
      checkPart,
      writes: [],
      exclusions: new Map(),
      failures: new Map(),
    };
    await this.excludeDoneItems(run, items);
    const remaining = items.filter((item) => !run.exclusions.has(item));
    await mapAsync(step.groupItems(remaining), (group) => this.draftGroup(run, group), {
      concurrency: this.settings.values.HQ_MCP_UPSTREAM_CONCURRENCY,
    });
    return pick(run, ['writes', 'exclusions', 'failures']);
  }

  private async excludeDoneItems({ step, exclusions }: DraftRun, items: MemberItem[]): Promise<void> {
    const expiries = await this.history.findKeyExpiries(items.flatMap((item) => step.listOnceKeys(item)));
    for (const item of items) {
      const held = step.listOnceKeys(item).flatMap((key) => expiries.get(key) ?? []);
      if (held.length > 0)
        exclusions.set(item, { reason: held.includes(UNSETTLED) ? 'outcome_unsettled' : DONE_BEFORE_REASON });
    }
  }

  private async draftGroup(run: DraftRun, items: MemberItem[]): Promise<void> {
    run.signal.throwIfAborted();
    const scope = {
      timeoutMs: this.settings.values.HQ_MCP_CALL_TIMEOUT_MS,
      signal: run.signal,
      isBackground: true,
    };
    try {
      const write = await CallScope.runInScope(scope, () => this.draftWrite(run, items));
      if (write) return void run.writes.push(write);
    } catch (error) {
      run.signal.throwIfAborted();
      if (error instanceof UpstreamError) return items.forEach((item) => run.failures.set(item, error));
      if (!(error instanceof ToolError) || error.code === 'invalid_input') throw error;
      const reasonsById = error instanceof IneligibleMembersError ? error.reasonsById : undefined;
      for (const item of items) {
        // A writer that is composed of others passes on their refusals, whose ids are of another unit.
        const reason =
          items.length === 1
            ? reasonsById?.values().next().value
            : reasonsById?.get(run.step.toMember(item).id);
        if (reason ?? (items.length === 1 || error.code === 'no_change'))
          run.exclusions.set(item, toExclusion(error, reason));
      }
    }
    // Without the excluded items or, if the cause is not known, in halves.
    const remaining = items.filter((item) => !run.exclusions.has(item));
    const groupSize = remaining.length < items.length ? items.length : Math.ceil(items.length / 2);
    for (const group of chunk(remaining, groupSize)) await this.draftGroup(run, group);
  }

  /** Undefined when the draft covers an excluded item, or cannot be divided among the items. */
  private async draftWrite(run: DraftRun, items: MemberItem[]): Promise<MemberWrite | undefined> {
    const { step } = run;
    const call = new ToolCall(step.spec, run.author);
    const undoneItem = items.find(({ data }) => data.undoes);
    const write = undoneItem
      ? await this.draftUndo(call, step, undoneItem)
      : await this.draftChange(call, run, items);
    if (!write) return undefined;
    const repeats = await this.findRepeats(write.parts);
    let isExact = true;
    for (const part of write.parts) {
      const exclusion =
        repeats.get(part) ??
        (part.quotaUsage.amount === null ? { reason: 'amount_unknown' } : run.checkPart?.(part, call));
      if (exclusion) run.exclusions.set(part.item, exclusion);
      isExact &&= !exclusion;
    }
    return isExact ? write : undefined;
  }

  private async draftUndo(
    call: ToolCall,
    { spec, writer }: MemberStep,
    item: MemberItem,
  ): Promise<MemberWrite> {
    const { undoes } = item.data;
    const drafted = await this.drafter.draftRequest(call, { tool: spec.name, input: {}, undoes });
    const part = {
      ...pick(drafted, ['effects', 'quotaUsage', 'dailyUsage', 'isRestoration', 'requestHash', 'diff']),
      ...pick(drafted.draft, ['subjects', 'change', 'locks', 'deduplicationKeys']),
    };
    return { tool: spec.name, writer, draft: drafted.draft, parts: [{ ...part, item, input: {}, undoes }] };
  }

  private async draftChange(
    call: ToolCall,
    run: DraftRun,
    items: MemberItem[],
  ): Promise<MemberWrite | undefined> {
    const { step } = run;
    const {
      spec: { name: tool },
      writer,
      capability,
    } = step;
    const draft = await writer.draftChange(step.createInput(items), call);
    const { diff } = assessDraft(draft, this.policy.evaluateDraft(draft));
    const shares = splitDraft(
      draft,
      diff,
      items.map((item) => step.toMember(item)),
      capability,
    );
    if (!shares?.some(Boolean)) return undefined;
    const reasonsById = capability.group?.listExclusions?.(draft);
    const parts = items.flatMap((item, index): MemberPart | [] => {
      const share = shares[index];
      if (!share) {
        run.exclusions.set(item, { reason: reasonsById?.get(step.toMember(item).id) ?? 'no_change' });
        return [];
      }
      const input = step.createInput([item]);
      return {
        ...pick(share, ['subjects', 'change', 'locks', 'diff']),
        ...this.policy.evaluateDraft(share),
        deduplicationKeys: [...(share.deduplicationKeys ?? []), ...step.listOnceKeys(item)],
        item,
        input,
        requestHash: computeRequestHash({ tool, input }),
      };
    });
    return { tool, writer, draft, parts };
  }

  /** The checks of `Drafter` against earlier writes, for all `parts` in two queries. */
  private async findRepeats(allParts: MemberPart[]): Promise<Map<MemberPart, Exclusion>> {
    const parts = allParts.filter(({ undoes }) => undoes === undefined);
    const repeats = new Map<MemberPart, Exclusion>();
    if (parts.length === 0) return repeats;
    const unsettledHashes = await this.attempts.findUnsettledHashes(
      parts.map(({ requestHash }) => requestHash),
    );
    const expiries = await this.history.findKeyExpiries(
      parts.flatMap(({ deduplicationKeys = [] }) => deduplicationKeys),
    );
    for (const part of parts) {
      const { deduplicationKeys = [], requestHash, input } = part;
      const allowsDuplicate = 'allow_duplicate' in input && input.allow_duplicate;
      const isDuplicate = (key: string): boolean => !allowsDuplicate && (expiries.get(key) ?? 0) > Date.now();
      if (
        unsettledHashes.has(requestHash) ||
        deduplicationKeys.some((key) => expiries.get(key) === UNSETTLED)
      )
        repeats.set(part, { reason: 'outcome_unsettled' });
      else if (deduplicationKeys.some(isDuplicate)) repeats.set(part, { reason: 'duplicate' });
    }
    return repeats;
  }
}

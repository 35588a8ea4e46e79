import { Injectable } from '@nestjs/common';
import { mapAsync, pick, uniqBy } from 'es-toolkit';
import { Settings } from '../../settings/settings.js';
import { ToolError } from '../../toolkit/index.js';
import { ToolAccess } from '../../toolkit/tool-access.js';
import { CallScope } from '../../upstream/call-scope.js';
import { MEMBER_ID_KEYS } from '../job-capability.js';
import type { JobContext } from '../job-kind.js';
import { getAttemptId, type Job, type JobItem } from '../job.js';
import { omitEmptyEffects } from '../planning/effect-totals.js';
import type { SegmentMember } from '../segment-source.js';
import { JobItemRepository } from '../storage/job-item.repository.js';
import { type Exclusion, toExclusion } from './exclusion.js';
import { MemberDrafter, type MemberWrite } from './member-drafter.js';
import { type MemberStep, MemberSteps } from './member-steps.js';
import {
  DONE_BEFORE_REASON,
  type MemberArgumentSource,
  type MemberData,
  type MemberItem,
  type SegmentDefinition,
} from './segment-job.js';

export interface AssessedPage {
  items: MemberItem[];
  writes: MemberWrite[];
}

export interface PageContext extends JobContext {
  job: Job<SegmentDefinition>;
  firstPosition: number;
}

const MAX_DIFF_ROWS = 20;
/** Such a member has had the write, so a step that replaces it must not run. */
const REPEAT_REASONS = new Set([DONE_BEFORE_REASON, 'duplicate', 'outcome_unsettled']);

/** Turns a page of members into items, each either planned or left out. */
@Injectable()
export class PageAssessor {
  constructor(
    private readonly settings: Settings,
    private readonly access: ToolAccess,
    private readonly steps: MemberSteps,
    private readonly drafter: MemberDrafter,
    private readonly items: JobItemRepository,
  ) {}

  /** `members` must hold every member of each client among them. */
  async assessMembers(context: PageContext, members: SegmentMember[]): Promise<AssessedPage> {
    const page: AssessedPage = { items: [], writes: [] };
    for (const [index, definition] of context.job.definition.steps.entries()) {
      const step = this.steps.getStep(context.author, definition);
      const earlierItems = [...page.items];
      const items: MemberItem[] = [];
      for (const member of await this.selectMembers(context.job.id, index, step, members)) {
        const data = index === 0 ? {} : linkToEarlierItems(step, member, earlierItems);
        if (!data) continue;
        const item = addItem(context, page, index, member, data);
        const missingUnit = [step.unit, step.capability.unit].find(
          (unit) => member[MEMBER_ID_KEYS[unit]] === null,
        );
        if (missingUnit) leaveOut(item, { reason: `no_${missingUnit}` });
        else items.push(item);
      }
      if (definition.hasMemberArguments) await this.resolveArguments(context, step, items);
      await this.draftItems(
        context,
        page,
        step,
        items.filter(({ status }) => status === 'pending'),
      );
    }
    return page;
  }

  /** `appliedItems` are of the job that is undone. Later steps are reversed first. */
  async assessReversals(
    context: PageContext,
    undoneJobId: string,
    appliedItems: JobItem[],
  ): Promise<AssessedPage> {
    const page: AssessedPage = { items: [], writes: [] };
    for (const [index, definition] of [...context.job.definition.steps.entries()].reverse()) {
      const items = appliedItems
        .filter(({ step }) => step === index)
        .map((item) =>
          addItem(context, page, index, item.member, { undoes: getAttemptId(undoneJobId, item) }),
        );
      await this.draftItems(context, page, this.steps.getStep(context.author, definition, true), items);
    }
    return page;
  }

  /** One member for each record of the step's unit. Only an account can recur under another client. */
  private async selectMembers(
    jobId: string,
    index: number,
    { unit }: MemberStep,
    members: SegmentMember[],
  ): Promise<SegmentMember[]> {
    const distinct = uniqBy(members, (member) => member[MEMBER_ID_KEYS[unit]] ?? member);
    const accountIds = unit === 'account' ? distinct.flatMap(({ remna_user_id }) => remna_user_id ?? []) : [];
    if (accountIds.length === 0) return distinct;
    const storedIds = await this.items.findAccountIds(jobId, index, accountIds);
    return distinct.filter(({ remna_user_id }) => !storedIds.has(remna_user_id));
  }

  private async resolveArguments(
    { job, signal }: PageContext,
    step: MemberStep,
    items: MemberItem[],
  ): Promise<void> {
    const source = this.access.getHandler(job.tool) as unknown as MemberArgumentSource;
    const { HQ_MCP_CALL_TIMEOUT_MS: timeoutMs, HQ_MCP_UPSTREAM_CONCURRENCY: concurrency } =
      this.settings.values;
    const resolveItem = async (item: MemberItem): Promise<void> => {
      try {
        item.data.arguments = await CallScope.runInScope({ timeoutMs, signal, isBackground: true }, () =>
          source.resolveMemberArguments(job.input, item.step, item.member),
        );
        item.data.arguments = { ...this.steps.validateInput(step.spec, step.createInput([item])) };
      } catch (error) {
        if (!(error instanceof ToolError)) throw error;
        leaveOut(item, toExclusion(error));
      }
    };
    await mapAsync(items, resolveItem, { concurrency });
  }

  /** A member whose state could not be read is not known to be ineligible, so the page fails. */
  private async draftItems(
    context: JobContext,
    page: AssessedPage,
    step: MemberStep,
    items: MemberItem[],
  ): Promise<void> {
    const { writes, exclusions, failures } = await this.drafter.draftMembers(context, step, items);
    const [failure] = failures.values();
    if (failure) throw failure;
    for (const [item, exclusion] of exclusions) leaveOut(item, exclusion);
    for (const part of writes.flatMap(({ parts }) => parts)) {
      part.item.planned = {
        ...pick(part, ['subjects', 'locks', 'requestHash']),
        effects: omitEmptyEffects(part.effects),
        amount: part.quotaUsage.amount ?? 0,
        diff: part.diff.slice(0, MAX_DIFF_ROWS),
      };
    }
    page.writes.push(...writes);
  }
}

function addItem(
  { firstPosition }: PageContext,
  page: AssessedPage,
  step: number,
  member: SegmentMember,
  data: MemberData,
): MemberItem {
  const item: MemberItem = {
    position: firstPosition + page.items.length,
    step,
    member,
    status: 'pending',
    claimCount: 0,
    data,
  };
  page.items.push(item);
  return item;
}

function leaveOut(item: MemberItem, exclusion: Exclusion): void {
  Object.assign(item, { status: 'left_out', ...exclusion });
}

/** Undefined when the step does not concern `member`. */
function linkToEarlierItems(
  { unit, definition }: MemberStep,
  member: SegmentMember,
  earlierItems: MemberItem[],
): MemberData | undefined {
  const key = MEMBER_ID_KEYS[unit];
  const related = earlierItems.filter(
    (item) => item.member === member || (member[key] !== null && item.member[key] === member[key]),
  );
  const dependsOn = related.filter(({ planned }) => planned).map(({ position }) => position);
  if (definition.runsIf !== 'earlier_left_out') {
    if (definition.onceKeys && related.some(({ reason }) => reason === DONE_BEFORE_REASON)) return {};
    return dependsOn.length > 0 ? { dependsOn } : undefined;
  }
  return dependsOn.length > 0 || related.some(({ reason = '' }) => REPEAT_REASONS.has(reason))
    ? undefined
    : {};
}

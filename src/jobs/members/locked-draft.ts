import { noop } from 'es-toolkit';
import type { ItemOutcome } from '../job.js';
import type { DraftedMembers } from './member-drafter.js';
import type { MemberItem } from './segment-job.js';

export type ApplyDraft = (drafted: DraftedMembers) => Promise<ItemOutcome[]>;

/** Locks do not exclude customers and operators, so an older draft is discarded and its items are read again. */
export const MAX_DRAFT_AGE_MS = 2000;

/** A batch that is locked and drafted in advance. Nothing is claimed, stored or sent until `applyDraft`. */
export class LockedDraft {
  private readonly decision = Promise.withResolvers<ApplyDraft | undefined>();
  private readonly outcomes: Promise<ItemOutcome[] | undefined>;

  /** `draftItems` takes the locks, and holds them until its callback settles. */
  constructor(
    private readonly items: MemberItem[],
    draftItems: <T>(onDrafted: (drafted: DraftedMembers) => Promise<T>) => Promise<T>,
  ) {
    let isApplying = false;
    this.outcomes = draftItems(async (drafted) => {
      const timer = setTimeout(() => this.decision.resolve(undefined), MAX_DRAFT_AGE_MS);
      const apply = await this.decision.promise;
      clearTimeout(timer);
      isApplying = apply !== undefined;
      return apply?.(drafted);
    }).catch((error: unknown) => {
      // A failure to lock or read is out of date, and recurs if its cause persists.
      if (isApplying) throw error;
      return undefined;
    });
    this.outcomes.catch(noop);
  }

  /** Undefined if `apply` was not called: the draft failed, expired or is not of `items`. Releases the locks. */
  applyDraft(items: MemberItem[], apply: ApplyDraft): Promise<ItemOutcome[] | undefined> {
    this.decision.resolve(toBatchKey(items) === toBatchKey(this.items) ? apply : undefined);
    return this.outcomes;
  }

  /** Resolves once the locks are released. */
  async discardDraft(): Promise<void> {
    this.decision.resolve(undefined);
    await this.outcomes;
  }
}

function toBatchKey(items: MemberItem[]): string {
  return items.map(({ position, claimCount }) => `${position}:${claimCount}`).join();
}

import * as z from 'zod';
import type { JournalRecord } from '../../../audit/journal.js';
import type { AttemptRecord } from '../../../plan/plan.js';

/** A change that this server made to an account's status. */
export interface StatusEvent {
  accountId: number;
  /** UTC, in ISO 8601. */
  at: string;
  isManualDisable: boolean;
  /** Until then, the panel may not show the change yet. */
  pendingUntil?: string;
}

export const MANUAL_TOOLS = ['subscription_ops', 'bulk_ops'];

const userChangeSchema = z.object({
  edits: z.array(z.object({ id: z.number(), to: z.object({ status: z.string().optional() }) })),
});
const journalledEditSchema = z.union([
  z
    .object({ after: z.object({ id: z.number(), status: z.string() }) })
    .transform(({ after }) => ({ ids: [after.id], status: after.status })),
  z
    .object({
      input: z.object({ set_status: z.string() }),
      before: z.object({ userIds: z.array(z.number()) }),
    })
    .transform(({ input, before }) => ({ ids: before.userIds, status: input.set_status })),
]);

/** A disable counts unless it is known to have failed; any other change counts only once it is verified. */
export function listAttemptEvents({
  tool,
  change,
  outcome,
  startedAt,
  deadline,
}: AttemptRecord): StatusEvent[] {
  if (outcome === 'not_applied') return [];
  const pendingUntil = outcome === 'verified' ? undefined : deadline;
  return (userChangeSchema.safeParse(change).data?.edits ?? []).flatMap(({ id, to: { status } }) => {
    const isManualDisable = status === 'DISABLED' && MANUAL_TOOLS.includes(tool);
    const isCounted = isManualDisable || (status !== undefined && outcome === 'verified');
    return isCounted
      ? { accountId: id, at: startedAt, isManualDisable, ...(pendingUntil && { pendingUntil }) }
      : [];
  });
}

/** For the records of `MANUAL_TOOLS`. */
export function listJournalEvents(records: readonly JournalRecord[]): StatusEvent[] {
  const failedIds = new Set(
    records.filter(({ outcome }) => outcome === 'failed').map(({ attempt }) => attempt),
  );
  return records
    .filter(({ outcome, id }) => outcome === 'applying' && !failedIds.has(id))
    .flatMap((record) => {
      const { ids = [], status } = journalledEditSchema.safeParse(record).data ?? {};
      return ids.map((accountId) => ({ accountId, at: record.at, isManualDisable: status === 'DISABLED' }));
    });
}

/** The latest event of each account. Of two with the same time, the earlier in `events` is kept. */
export function selectLatestEvents(events: readonly StatusEvent[]): StatusEvent[] {
  const latestById = new Map<number, StatusEvent>();
  for (const event of events)
    if (event.at > (latestById.get(event.accountId)?.at ?? '')) latestById.set(event.accountId, event);
  return [...latestById.values()];
}

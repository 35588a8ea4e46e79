import { Injectable } from '@nestjs/common';
import { uniqBy } from 'es-toolkit';
import * as z from 'zod';
import { Journal, type JournalRecord } from '../../../audit/journal.js';
import type { JournalSubject } from '../../../store/journal-records.js';
import { MessageRepository } from '../../messaging/sending/message.repository.js';
import type { TimelineEvent } from './client-timeline.schema.js';
import { type EventCollector, formatEventTime, MAX_SOURCE_ROWS } from './event-collector.js';

export const ACTION_SOURCE = "operators' actions";

const optionalText = z.string().optional().catch(undefined);
const writeDetails = z.object({
  job_id: optionalText,
  undoes: optionalText,
  input: z.object({ action: optionalText, reason: optionalText }).optional().catch(undefined),
  verification: z.object({ outcome: z.string() }).optional().catch(undefined),
});

/** Reads what was done to a client through this server. */
@Injectable()
export class OperatorEventReader {
  constructor(
    private readonly journal: Journal,
    private readonly messages: MessageRepository,
  ) {}

  async collectMessageEvents(collector: EventCollector, userId: number): Promise<void> {
    const records =
      (await collector.readSource('messages', this.messages.listByClientIds([userId], 0))) ?? [];
    collector.addEvents(
      records.map(({ sent_at, channel, kind, outcome }) => ({
        at: formatEventTime(sent_at),
        type: 'message',
        channel,
        kind,
        outcome,
      })),
    );
  }

  /** One event for each write that was attempted on any of `subjects`. Plans and refusals changed nothing. */
  async collectActionEvents(collector: EventCollector, subjects: JournalSubject[]): Promise<void> {
    const pages = await Promise.all(
      subjects.map(({ system, type, id }) =>
        collector.readSource(
          ACTION_SOURCE,
          this.journal.searchRecords({
            target_system: system,
            target_type: type,
            target_id: String(id),
            limit: MAX_SOURCE_ROWS,
          }),
        ),
      ),
    );
    if (pages.some((page) => page?.hasMore)) collector.markTruncated(ACTION_SOURCE);
    if (pages.some((page) => page?.unreadable)) collector.markIncomplete(ACTION_SOURCE);
    const records = uniqBy(
      pages.flatMap((page) => page?.records ?? []),
      ({ id }) => id,
    );
    collector.addEvents(
      records.filter(({ outcome }) => outcome === 'applying').map((record) => toActionEvent(record, records)),
    );
  }
}

/** `records` are newest first, so a settlement takes precedence over the unknown outcome that it closed. */
function toActionEvent(record: JournalRecord, records: JournalRecord[]): TimelineEvent {
  const { input, undoes, job_id } = writeDetails.parse(record);
  const closingRecord = records.find(({ attempt }) => attempt === record.id);
  return {
    at: record.at,
    type: 'operator_action',
    tool: record.tool,
    action: undoes ? 'undo' : input?.action,
    reason: input?.reason,
    by: record.caller,
    outcome: writeDetails.parse(closingRecord ?? {}).verification?.outcome ?? 'unknown',
    ...(job_id ? { job_id } : { plan_id: record.plan_id }),
  };
}

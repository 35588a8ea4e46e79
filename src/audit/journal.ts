import { randomUUID } from 'node:crypto';
import { Injectable, Logger } from '@nestjs/common';
import { cloneDeepWith } from 'es-toolkit';
import { Redactor } from '../redaction/redactor.js';
import type { JournalKeys, JournalPage, JournalQuery, JournalSubject } from '../store/journal-records.js';
import { JournalStore } from '../store/journal-store.js';
import { computeHash } from '../common/hash.js';
import type { Caller } from '../toolkit/caller.js';

export type JournalOutcome =
  | 'planned'
  | 'approved'
  /** An approval was withdrawn, so the plan is waiting again. */
  | 'withdrawn'
  /** By its author, or, with `rejection`, by an approver. */
  | 'cancelled'
  /** Refused before anything was sent. */
  | 'rejected'
  /** Stored before the request is sent. One of the next three outcomes closes it. */
  | 'applying'
  | 'applied'
  | 'failed'
  | 'unknown'
  /** An operator recorded the outcome of an unclosed attempt. */
  | 'settled'
  /** A job changed its status. */
  | 'job';

export interface JournalEvent extends Omit<JournalKeys, 'at'> {
  outcome: JournalOutcome;
  /** The `applying` record that this one closes. */
  attempt?: string;
  [detail: string]: unknown;
}

export interface JournalRecord extends JournalEvent, Pick<Caller, 'profile' | 'mode' | 'transport'> {
  format: number;
  id: string;
  seq: number;
  at: string;
  caller: string;
}

const FORMAT = 1;
const MAX_TEXT_LENGTH = 4000;

@Injectable()
export class Journal {
  private readonly logger = new Logger(Journal.name);
  private seq = 0;

  constructor(
    private readonly store: JournalStore,
    private readonly redactor: Redactor,
  ) {}

  /** Durable when it resolves. The record reaches the log even if the store refuses it. */
  async appendEvent(caller: Caller, event: JournalEvent, id: string = randomUUID()): Promise<void> {
    await this.store.appendRecord(this.createRecord(caller, event, id));
  }

  /** Like `appendEvent` for each entry, in one transaction. */
  async appendEvents(caller: Caller, entries: { id: string; event: JournalEvent }[]): Promise<void> {
    await this.store.appendRecords(entries.map(({ id, event }) => this.createRecord(caller, event, id)));
  }

  searchRecords(query: JournalQuery): Promise<JournalPage<JournalRecord>> {
    return this.store.searchRecords(query);
  }

  private createRecord(
    { name, profile, mode, transport, requestId }: Caller,
    event: JournalEvent,
    id: string,
  ): JournalRecord {
    const header = { format: FORMAT, id, seq: ++this.seq, at: new Date().toISOString() };
    const truncatedEvent: unknown = cloneDeepWith(
      { ...event, subjects: event.subjects?.map(toJournalSubject) },
      (value) =>
        typeof value === 'string' && value.length > MAX_TEXT_LENGTH
          ? { length: value.length, sha256: computeHash(value) }
          : undefined,
    );
    const record = this.redactor.redactValue({
      ...header,
      caller: name,
      profile,
      mode,
      transport,
      request_id: requestId,
      ...(truncatedEvent as object),
    });
    this.logger.log({ msg: 'journal', record });
    return record as JournalRecord;
  }
}

/** Drops the name, which may be a customer's. A numeric id is stored as a number, however its tool gave it. */
function toJournalSubject({ system, type, id }: JournalSubject): JournalSubject {
  return { system, type, id: /^[1-9]\d{0,14}$/.test(String(id)) ? Number(id) : id };
}

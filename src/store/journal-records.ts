export interface JournalSubject {
  system: string;
  type: string;
  id: string | number;
}

/** The fields by which the journal is searched. A record has many more. */
export interface JournalKeys {
  /** UTC, in ISO 8601. */
  at: string;
  tool: string;
  plan_id?: string;
  target?: { system: string; id?: string | number };
  /** Absent from the records of version 1.0. */
  subjects?: JournalSubject[];
}

export interface NewRecord extends JournalKeys {
  id: string;
}

export interface JournalQuery {
  tool?: string;
  plan_id?: string;
  /** The `target_*` filters must all match the record's target, or all match one of its subjects. */
  target_system?: string;
  target_type?: string;
  target_id?: string;
  since?: string;
  until?: string;
  offset?: number;
  limit: number;
}

export interface JournalPage<Entry> {
  /** Newest first. */
  records: Entry[];
  hasMore: boolean;
  scanned: number;
  unreadable: number;
}

import type { VaultItem } from '../store/vault.js';
import type { NextCall } from '../toolkit/index.js';
import type { Effects, Subject } from './policy/effects.js';

export interface Target {
  system: 'shm' | 'remna' | 'hetzner';
  id?: string | number;
}

export interface DiffRow {
  path: string;
  from?: unknown;
  to?: unknown;
}

/** A text or a JSON value, whole and with its secrets. `before` or `after` is null where there is none. */
export interface ChangedDocument {
  name: string;
  before: unknown;
  after: unknown;
  /** The document holds the whole change and `diff` only abridges it, so the approver is not shown `diff`. */
  replacesDiff?: boolean;
}

/**
 * A writer's description of a change. It is drafted twice: for the plan, and under the locks just before the
 * write. All but `documents`, `payload` and `backup` is shown, stored and journalled, and must hold no secret.
 */
export interface Draft<Change = unknown, Payload = undefined> {
  target: Target;
  /** Every record that it concerns, with the client behind a service or an account. The caps count them. */
  subjects: Subject[];
  effects: Effects;
  /**
   * The locks held from the second draft to the read-back, covering the preconditions too:
   * `shm:client:<id>`, or an area such as `remna:users` or `remna:nodes`.
   */
  locks: string[];
  before: object;
  after: object;
  /** By default, how the fields of `after` differ from those of `before`. An empty diff is refused. */
  diff?: DiffRow[];
  /** What `diff` hashes or abridges. The approver gets a masked unified diff of each; the author does not. */
  documents?: ChangedDocument[];
  /** The values that must be unchanged at confirmation, `before` by default. Omit volatile ones, such as traffic. */
  preconditions?: object;
  /** Side effects, most severe first, without customer-written text. */
  sideEffects: string[];
  /** `note` says what an undo restores and what it cannot, or why there is no undo. */
  undo: { possible: boolean; note: string };
  /**
   * Keys for what would add up if it were done twice, such as one client's credit of one amount. A write that shares
   * one is refused, whatever its tool: while that attempt is unsettled, and for 24 hours without `allow_duplicate`.
   */
  deduplicationKeys?: string[];
  /** How long the effect may take to show. Until then an effect that is not seen is `accepted`. */
  queuedForMs?: number;
  /** The JSON input of `performWrite`, `verifyWrite` and `draftUndo`. It is stored. */
  change: Change;
  /** Input for `performWrite` alone. It may be secret, and is never stored. */
  payload?: Payload;
  /** Saved privately before anything is sent. */
  backup?: VaultItem;
}

/** The input of a verification, which may run in another process, days later. */
export interface Attempt<Change = unknown, WriteResponse = unknown> {
  planId: string;
  startedAt: string;
  change: Change;
  /** The return value of `performWrite`; undefined when it failed or the response was lost. */
  writeResponse?: WriteResponse;
  /** The name of the draft's backup in the vault. */
  backup?: string;
}

export interface VerificationResult {
  /**
   * `under_way`: the backend has accepted the change and not finished it. `none`: the state is unchanged, which
   * releases the quota and forbids an undo. Any state other than the old or the expected one is `part`.
   */
  effect: 'whole' | 'under_way' | 'part' | 'none';
  /** Becomes the confirmation's `result`. */
  observed: object;
  /** Becomes the confirmation's `next`, unless the outcome is unknown. */
  next?: NextCall[];
}

export const VERIFICATION_OUTCOMES = {
  verified: 'The effect was read back.',
  accepted: 'The system has queued it, and the effect has not been seen yet.',
  partial: 'Something changed, and it is not the whole effect; the result says what is there.',
  not_applied: 'The system answered, and the effect is not there.',
  unknown: 'It may or may not take effect. An equal write is refused until a person settles it.',
} as const;

export type VerificationOutcome = keyof typeof VERIFICATION_OUTCOMES;

import type { Action } from '../../api/action.repository.js';
import type { PathParams } from '../../api/operation.repository.js';

export type Fields = Record<string, unknown>;

/** A write, in the terms of the operation table. */
export interface WriteRequest {
  operation: string;
  params: PathParams;
  body?: Fields;
}

/** The input of rules: the target's current state, from `toResourceState`, and the request body. */
export interface WriteContext {
  state: Fields;
  body: Fields;
}

export interface HetznerChange extends Omit<WriteRequest, 'body'> {
  /** The target's fields after the write; null for a deletion. Absent when no field reflects the write. */
  expected?: Fields | null;
  inverse?: WriteRequest;
}

export interface WriteResponse {
  actions: Action[];
  /** The resources in the response, such as a new server. */
  returned: Fields;
  /** The name of the vault item that holds one-time secrets; null when saving them failed. */
  kept?: string | null;
}

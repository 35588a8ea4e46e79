import { omit } from 'es-toolkit';
import { computeHash } from '../common/hash.js';

export interface WriteRequest {
  tool: string;
  input: object;
  undoes?: string;
}

/** Free text does not make a write a different one. */
const IGNORED_ARGUMENTS = ['comment', 'reason', 'allow_duplicate'];

/** The same for an equal write, whoever plans it. */
export function computeRequestHash({ tool, undoes, input }: WriteRequest): string {
  return computeHash([tool, undoes, omit(input as Record<string, unknown>, IGNORED_ARGUMENTS)]);
}

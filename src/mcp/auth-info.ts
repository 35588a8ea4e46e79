import type { AuthInfo } from '@modelcontextprotocol/sdk/server/auth/types.js';
import type { Caller } from '../toolkit/caller.js';

/** `authInfo` is the only field that both SDKs pass from a request to its handler. The token is omitted. */
export function toAuthInfo(caller: Caller): AuthInfo {
  return { token: '', clientId: caller.name, scopes: [], extra: { caller } };
}

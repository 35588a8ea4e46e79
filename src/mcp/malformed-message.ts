import { JSONRPCMessageSchema, RequestIdSchema } from '@modelcontextprotocol/sdk/types.js';
import { isPlainObject, omit } from 'es-toolkit';
import { INVALID_PARAMS, INVALID_REQUEST } from './protocol-error.js';

/** The error response for JSON that is not a JSON-RPC message, which the SDK would report as a parse error. */
export function createMalformedMessageResponse(message: unknown): object | undefined {
  if (Array.isArray(message) || JSONRPCMessageSchema.safeParse(message).success) return undefined;
  const fields = isPlainObject(message) ? message : {};
  const error = JSONRPCMessageSchema.safeParse(omit(fields, ['params'])).success
    ? { code: INVALID_PARAMS, message: 'params must be an object, with a valid _meta if it has one' }
    : {
        code: INVALID_REQUEST,
        message: 'the message is not a JSON-RPC 2.0 request, notification or response',
      };
  return { jsonrpc: '2.0', id: RequestIdSchema.safeParse(fields.id).data ?? null, error };
}

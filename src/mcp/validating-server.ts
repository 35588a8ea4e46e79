import { Server } from '@modelcontextprotocol/sdk/server/index.js';
import * as z from 'zod';
import { createExcerpt } from '../redaction/visible-text.js';
import { INVALID_PARAMS, ProtocolError } from './protocol-error.js';

type SetRequestHandler = Server['setRequestHandler'];

/** Reports malformed `params` as "Invalid params". The SDK's own server reports them as an internal error. */
export class ValidatingServer extends Server {
  override setRequestHandler(...[requestSchema, handler]: Parameters<SetRequestHandler>): void {
    const schema = requestSchema as unknown as z.ZodObject<{ method: z.ZodLiteral<string> }>;
    super.setRequestHandler(z.looseObject({ method: schema.shape.method }), (request, extra) => {
      const { data, error } = schema.safeParse(request);
      if (data) return handler(data, extra);
      const issues = error.issues.map(({ path, message }) => `${path.join('.')}: ${message}`);
      throw new ProtocolError(
        INVALID_PARAMS,
        createExcerpt(`Invalid ${request.method} request: ${issues.join('; ')}`),
      );
    });
  }
}

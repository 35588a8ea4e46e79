import { createParamDecorator } from '@nestjs/common';
import type { Response } from 'express';
import { type Caller, bindCustomer, type Transport } from '../../toolkit/caller.js';
import type { RemoteCaller } from './remote-caller.js';

/** Returns the caller that `BearerMiddleware` authenticated. */
export function getRequestCaller(response: Response): RemoteCaller {
  return response.locals.caller as RemoteCaller;
}

/** Injects the authenticated caller on `transport`, bound to the customer in the request's `X-HQ-*` headers. */
export const HttpCaller = createParamDecorator((transport: Transport, context): Caller => {
  const response = context.switchToHttp().getResponse<Response>();
  const claim = {
    clientId: response.req.get('x-hq-client-id'),
    telegramId: response.req.get('x-hq-telegram-id'),
  };
  return bindCustomer({ ...getRequestCaller(response), transport }, claim);
});

import { createHmac, timingSafeEqual } from 'node:crypto';
import { Controller, Headers, NotFoundException, Post, Req, Res } from '@nestjs/common';
import { attempt } from 'es-toolkit';
import type { Request, Response } from 'express';
import * as z from 'zod';
import { MINUTE_MS } from '../../common/time.js';
import { Monitor } from '../../features/monitoring/monitor.js';
import { Settings } from '../../settings/settings.js';

export const PANEL_WEBHOOK_ROUTE = 'v1/webhooks/remnawave';

const MAX_EVENT_AGE_MS = 5 * MINUTE_MS;
/** Only these can change a check's result. The timestamp is the body's, since the header's is not signed. */
const TRIGGERING_EVENT = z.lazy(() =>
  z.object({
    event: z.string().regex(/^node\.|^service\.panel_started$/),
    timestamp: z.string().refine((text) => Math.abs(Date.now() - Date.parse(text)) <= MAX_EVENT_AGE_MS),
  }),
);

/** The panel's webhooks start a check. Nothing that they contain is stored or becomes a finding. */
@Controller()
export class PanelWebhookController {
  constructor(
    private readonly settings: Settings,
    private readonly monitor: Monitor,
  ) {}

  @Post(PANEL_WEBHOOK_ROUTE)
  async receiveEvent(
    @Req() request: Request,
    @Res() response: Response,
    @Headers('x-remnawave-signature') signature = '',
  ): Promise<void> {
    const secret = this.settings.values.HQ_MCP_PANEL_WEBHOOK_SECRET;
    if (!secret) throw new NotFoundException();
    const body = Buffer.isBuffer(request.body) ? request.body : Buffer.alloc(0);
    if (!isSignatureValid(body, signature, secret)) {
      const message = 'X-Remnawave-Signature does not match the body';
      return void response.status(401).json({ error: { code: 'unauthorized', message } });
    }
    const [, event] = attempt((): unknown => JSON.parse(body.toString()));
    if (TRIGGERING_EVENT.safeParse(event).success)
      // The filter describes a store's error for a caller, and this request has none.
      await this.monitor.requestCycle().catch((cause: unknown) => {
        throw new Error('A check could not be requested', { cause });
      });
    response.status(204).end();
  }
}

function isSignatureValid(body: Buffer, signature: string, secret: string): boolean {
  const expected = createHmac('sha256', secret).update(body).digest();
  return /^[0-9a-f]{64}$/i.test(signature) && timingSafeEqual(Buffer.from(signature, 'hex'), expected);
}

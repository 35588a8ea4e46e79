import { type MiddlewareConsumer, Module, type NestModule } from '@nestjs/common';
import express, { type NextFunction, type Request, type Response } from 'express';
import { MonitoringModule } from '../../features/monitoring/monitoring.module.js';
import { PanelWebhookController } from './panel-webhook.controller.js';

const MAX_BODY_BYTES = 1024 * 1024;
const parseRawBody = express.raw({ type: () => true, limit: MAX_BODY_BYTES, inflate: false });

/** A body that cannot be read is left undefined, and so fails the signature check. */
function readRawBody(request: Request, response: Response, next: NextFunction): void {
  parseRawBody(request, response, () => next());
}

@Module({ imports: [MonitoringModule], controllers: [PanelWebhookController] })
export class WebhooksModule implements NestModule {
  configure(consumer: MiddlewareConsumer): void {
    consumer.apply(readRawBody).forRoutes(PanelWebhookController);
  }
}

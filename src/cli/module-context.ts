import type { DynamicModule, INestApplicationContext } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import { RedactingLogger } from '../redaction/redacting-logger.js';
import type { Settings } from '../settings/settings.js';

/** Apart from `createApplicationContext`, so that a command that needs no tool does not load `CoreModule`. */
export function createModuleContext(
  root: DynamicModule,
  settings: Settings,
): Promise<INestApplicationContext> {
  return NestFactory.createApplicationContext(root, {
    logger: new RedactingLogger(settings),
    abortOnError: false,
  });
}

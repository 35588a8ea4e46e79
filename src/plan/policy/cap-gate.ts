import { Injectable, UseGuards } from '@nestjs/common';
import { ExternalContextCreator } from '@nestjs/core';
import { once } from 'es-toolkit';
import type { ToolCall } from '../../toolkit/index.js';
import { wrapWithEnhancers } from '../../toolkit/wrap-with-enhancers.js';
import { type CappedWrite, DailyCapGuard, OperationCapGuard } from './cap.guards.js';

/** Amounts and user counts are known only after drafting, so the cap guards wrap this step instead of the tool call. */
@Injectable()
@UseGuards(OperationCapGuard, DailyCapGuard)
export class CapGate {
  private readonly guarded = once(() => wrapWithEnhancers(this.contexts, this));

  constructor(private readonly contexts: ExternalContextCreator) {}

  /** Runs `step`, which issues or claims a plan, only if the write's quota usage is within the caps. */
  async runWithinCaps(drafted: CappedWrite, call: ToolCall, step: () => Promise<void>): Promise<void> {
    await this.guarded()(drafted, call, step);
  }

  run(_drafted: unknown, _call: ToolCall, step: () => Promise<void>): Promise<void> {
    return step();
  }
}

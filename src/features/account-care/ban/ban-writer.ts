import { Injectable } from '@nestjs/common';
import { attemptAsync } from 'es-toolkit';
import type { Attempt, VerificationResult } from '../../../plan/index.js';
import type { Writer } from '../../../plan/writer.js';
import { WriterRegistry } from '../../../plan/writer-registry.js';
import type { BanChange, StepTool } from './ban-change.js';

/** Performs and verifies each step through its own tool. */
@Injectable()
export class BanWriter {
  constructor(private readonly writers: WriterRegistry) {}

  /** The steps are independent, so one's failure does not stop the others. */
  async performSteps(attempt: Attempt<BanChange>, payloads: unknown[]): Promise<void> {
    const failures: unknown[] = [];
    for (const [index, { tool, change }] of attempt.change.steps.entries()) {
      const [failure] = await attemptAsync(() =>
        this.getWriter(tool).performWrite({ ...attempt, change }, payloads[index]),
      );
      if (failure) failures.push(failure);
    }
    if (failures.length > 0) throw failures[0];
  }

  async verifySteps({ planId, startedAt, change }: Attempt<BanChange>): Promise<VerificationResult> {
    const { action, userId, steps } = change;
    const results = await Promise.all(
      steps.map((step) => this.getWriter(step.tool).verifyWrite({ planId, startedAt, change: step.change })),
    );
    const unappliedSteps = steps
      .filter((_, index) => results[index]?.effect !== 'whole')
      .map(({ tool, id }) => ({ tool, id }));
    if (unappliedSteps.length === 0) return { effect: 'whole', observed: { banned: action === 'ban' } };
    const retryArguments = {
      shm_user_id: userId,
      action,
      reason: action === 'ban' ? `Completes plan ${planId}` : undefined,
    };
    return {
      effect: results.every(({ effect }) => effect === 'none') ? 'none' : 'part',
      observed: { unapplied_steps: unappliedSteps },
      next: [{ tool: 'client_edit', arguments: retryArguments, why: 'Plan the steps that remain' }],
    };
  }

  private getWriter(tool: StepTool): Writer {
    const writer = this.writers.findWriter(tool);
    if (!writer) throw new Error(`tool=${tool} has no writer`);
    return writer;
  }
}

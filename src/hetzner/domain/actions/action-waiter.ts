import { Injectable } from '@nestjs/common';
import * as z from 'zod';
import { type ReadContext, ToolError } from '../../../toolkit/index.js';
import { mapNotFoundToNull } from '../../../upstream/upstream-error.js';
import {
  type Action,
  ACTION,
  ActionRepository,
  isRunning,
  type PollOptions,
} from '../../api/action.repository.js';

export const ACTION_WAIT_RESULT = z.lazy(() => z.object({ action: ACTION, polling_timed_out: z.boolean() }));

export type ActionWaitResult = z.infer<typeof ACTION_WAIT_RESULT>;

@Injectable()
export class ActionWaiter {
  constructor(private readonly actions: ActionRepository) {}

  async waitForAction(id: number, options: PollOptions, context: ReadContext): Promise<ActionWaitResult> {
    const initialAction = await mapNotFoundToNull(this.actions.getAction(id));
    if (!initialAction)
      throw new ToolError('target_not_found', `The Hetzner project has no action with id=${id}`);
    let action: Action = initialAction;
    let pollCount = 0;
    const isFinished = async (): Promise<boolean> => {
      // The first poll uses `initialAction`, which was just read.
      if (pollCount++ > 0) action = await this.actions.getAction(id);
      return !isRunning(action);
    };
    const polled = await context.readSource(
      "the action's final status",
      this.actions.pollUntil(isFinished, options),
    );
    if (action.status === 'error')
      context.addWarning('action_failed', `Action ${id} failed; see action.error.`);
    return { action, polling_timed_out: polled.ok && isRunning(action) };
  }
}

import { Injectable } from '@nestjs/common';
import { chunk, delay, noop } from 'es-toolkit';
import * as z from 'zod';
import { createExcerpt } from '../../redaction/visible-text.js';
import { Settings } from '../../settings/settings.js';
import { CallScope } from '../../upstream/call-scope.js';
import { defineRoute } from '../../upstream/route.js';
import { hasFailureReason } from '../../upstream/upstream-error.js';
import { createFieldSchema, HetznerClient } from './hetzner.client.js';

export const ACTION = z.object({
  id: z.int(),
  command: z.string(),
  status: z.enum(['running', 'success', 'error']),
  progress: z.number().optional(),
  resources: z.array(z.object({ id: z.int(), type: z.string() })).optional(),
  error: z
    .object({ code: z.string(), message: z.string().overwrite((text) => createExcerpt(text)) })
    .nullish(),
});

export type Action = z.infer<typeof ACTION>;

export interface PollOptions {
  timeoutMs?: number;
  intervalMs?: number;
}

const GET_ACTION = defineRoute('GET /actions/{id}', createFieldSchema('action', ACTION));
const GET_ACTIONS = defineRoute('GET /actions', createFieldSchema('actions', z.array(ACTION)));
const IDS_PER_REQUEST = 25;
/** The refill rate of the project's request limit. Only ACTION_POLL_INTERVAL_MS can go below it. */
const MIN_INTERVAL_MS = 1000;
const TIMER_TOLERANCE_MS = 50;
/** The rest of the call's timeout is reserved for verification and the response. */
const POLL_TIMEOUT_FRACTION = 0.85;

export function isRunning({ status }: Action): boolean {
  return status === 'running';
}

/** Hetzner responds to a write immediately, and performs it asynchronously in actions. */
@Injectable()
export class ActionRepository {
  constructor(
    private readonly client: HetznerClient,
    private readonly settings: Settings,
  ) {}

  getAction(id: number): Promise<Action> {
    return this.client.callRoute(GET_ACTION, { params: { id }, fresh: true });
  }

  /** Returns `actions` with the running ones fetched again. */
  async refreshActions(actions: Action[]): Promise<Action[]> {
    const batches = chunk(
      actions.filter(isRunning).map(({ id }) => id),
      IDS_PER_REQUEST,
    );
    const fetchedBatches = await Promise.all(batches.map((ids) => this.readBatch(ids)));
    return actions.map((action) => fetchedBatches.flat().find(({ id }) => id === action.id) ?? action);
  }

  /** Polls until `isDone` returns true or the timeout expires, which also aborts a pending request. Rethrows other errors. */
  async pollUntil(isDone: () => Promise<boolean>, options: PollOptions = {}): Promise<void> {
    const { ACTION_POLL_TIMEOUT_MS, ACTION_POLL_INTERVAL_MS } = this.settings.values;
    const { remainingMs, signal } = CallScope.getCurrent();
    const timeoutMs = Math.min(
      options.timeoutMs ?? Infinity,
      ACTION_POLL_TIMEOUT_MS,
      remainingMs * POLL_TIMEOUT_FRACTION,
    );
    const intervalMs = Math.max(
      options.intervalMs ?? ACTION_POLL_INTERVAL_MS,
      Math.min(MIN_INTERVAL_MS, ACTION_POLL_INTERVAL_MS),
    );
    await CallScope.runInScope({ timeoutMs, signal }, async () => {
      const scope = CallScope.getCurrent();
      try {
        while (!(await isDone()) && scope.remainingMs > intervalMs)
          await delay(intervalMs, { signal }).catch(noop);
      } catch (error) {
        const isPollTimeout = hasFailureReason(error, 'timeout') && scope.remainingMs < TIMER_TOLERANCE_MS;
        if (!isPollTimeout) throw error;
      }
    });
  }

  private async readBatch(ids: number[]): Promise<Action[]> {
    const [firstId] = ids;
    return firstId !== undefined && ids.length === 1
      ? [await this.getAction(firstId)]
      : this.client.callRoute(GET_ACTIONS, { query: { id: ids }, fresh: true });
  }
}

import * as z from 'zod';
import type { ShmTime } from './shm-time.js';
import { numeric, text, withJsonParsing, withNullFallback } from './shm-values.js';
import { extractTaskError, taskResponse } from './task-response.schema.js';

export const TASK_STATUSES = [
  'NEW',
  'SUCCESS',
  'FAIL',
  'DELAYED',
  'STUCK',
  'PAUSED',
  'SKIPPED',
  'DELETED',
] as const;

export type TaskStatus = (typeof TASK_STATUSES)[number];

const routing = z.object({ template_id: withNullFallback(text), transport: withNullFallback(text) });

const event = z.object({
  name: withNullFallback(text),
  kind: withNullFallback(text),
  method: withNullFallback(text),
  title: withNullFallback(text),
  period: withNullFallback(numeric),
  server_gid: withNullFallback(numeric),
  settings: withNullFallback(withJsonParsing(routing)),
});

// oxlint-disable-next-line typescript/explicit-function-return-type -- The schema is the type.
export function createTaskSchema(time: ShmTime) {
  return z
    .object({
      id: numeric,
      /** In the history, the task that this was an attempt of. */
      spool_id: numeric.optional(),
      user_id: numeric.nullable(),
      user_service_id: numeric.nullish(),
      status: z.enum(TASK_STATUSES),
      created: time,
      executed: time.nullable(),
      event: withJsonParsing(event.nullable()),
      settings: withJsonParsing(
        routing
          .extend({
            user_service_id: withNullFallback(numeric),
            pay_id: withNullFallback(numeric),
            server_id: withNullFallback(numeric),
          })
          .nullable(),
      ),
      response: z
        .unknown()
        .nonoptional()
        .pipe(withNullFallback(withJsonParsing(taskResponse))),
    })
    .transform(({ settings, response, ...row }) => ({
      ...row,
      settings,
      response,
      // The column of this name is null on provisioning tasks.
      user_service_id: settings?.user_service_id ?? row.user_service_id ?? null,
      httpStatus: response?.status?.code ?? null,
      error: response && extractTaskError(response),
    }));
}

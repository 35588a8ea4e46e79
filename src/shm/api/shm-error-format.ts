import * as z from 'zod';
import { numeric } from './shm-values.js';

const WITH_STATUS = z.union([
  z.strictObject({ status: numeric, error: z.unknown().nonoptional() }),
  z.strictObject({ status: numeric, msg: z.string() }),
]);
/** Gateways also send a bare `{error}`, so only SHM's recorded messages count. */
const WITHOUT_STATUS = z.strictObject({
  error: z.enum(['Ресурс не найден', 'Недоступно в данной версии']),
});
/** SHM's only 408. Any other is a gateway's timeout. */
const ROW_LOCKED = z.object({ error: z.string().startsWith('The service is locked') });
const STATUSES: readonly number[] = [400, 401, 403, 404, 408, 409, 429, 500];

/** Whether SHM itself, and not a gateway, produced the error response with `status` and `body`. */
export function isShmError(status: number, body: unknown): boolean {
  if (!STATUSES.includes(status)) return false;
  if (status === 408 && !ROW_LOCKED.safeParse(body).success) return false;
  return WITH_STATUS.safeParse(body).data?.status === status || WITHOUT_STATUS.safeParse(body).success;
}

import * as z from 'zod';

const DOMAIN_ERROR = z.object({ message: z.string(), errorCode: z.string().regex(/^[A-Z]{1,2}\d{3}$/) });
const FRAMEWORK_ERROR = z.strictObject({
  statusCode: z.number(),
  message: z.string(),
  error: z.string().optional(),
  errors: z.array(z.unknown()).optional(),
});
/** Gateways written in Node share the framework's format, so only the panel's recorded statuses count. */
const FRAMEWORK_STATUSES: readonly number[] = [400, 401, 403, 404, 500];

/** Whether the panel itself, and not a gateway, produced the error response with `status` and `body`. */
export function isRemnaError(status: number, body: unknown): boolean {
  if (DOMAIN_ERROR.safeParse(body).success) return true;
  return FRAMEWORK_STATUSES.includes(status) && FRAMEWORK_ERROR.safeParse(body).data?.statusCode === status;
}

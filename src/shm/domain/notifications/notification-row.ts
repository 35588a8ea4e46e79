import { STATUS_CODES } from 'node:http';
import { exceedsMinSendDuration } from './delivery.js';
import type { NotificationRow } from './notification.schema.js';
import type { NotificationAttempt } from './notification.service.js';

const CODE = /^[A-Z][A-Z0-9_]{0,39}$/;

/** Known where the outcome is recorded, and otherwise guessed from how long the task took. */
export function wasSendAttempted({ task, verdict }: NotificationAttempt): boolean | null {
  if (verdict === 'DELIVERED' || task.httpStatus !== null) return true;
  return verdict === 'SKIPPED' ? false : exceedsMinSendDuration(task);
}

/** Templates write `message` and `delivery` freely, so only codes pass. */
export function toNotificationRow(attempt: NotificationAttempt): NotificationRow {
  const { task, template, transport, verdict, verdict_source, cause } = attempt;
  const { event, response, httpStatus: code } = task;
  const delivery = response?.delivery;
  return {
    id: task.id,
    spool_id: task.spool_id ?? null,
    user_id: task.user_id,
    user_service_id: task.user_service_id,
    verdict,
    verdict_source,
    cause,
    created: task.created,
    executed: task.executed,
    task_status: task.status,
    event: { name: event?.name ?? null, title: event?.title ?? null, kind: event?.kind ?? null },
    transport,
    template_id: template?.id ?? null,
    template_source: template?.source ?? null,
    delivery: delivery
      ? { status: extractCode(delivery.status), code: delivery.code, reason: extractCode(delivery.reason) }
      : null,
    http: code === null ? null : { code, line: `${code} ${STATUS_CODES[code] ?? ''}`.trim() },
    message: /^(successful|skipped)/i.exec(response?.message ?? '')?.[0] ?? null,
    error: task.error,
    duration_seconds: response?.spool?.duration ?? null,
    send_ran: wasSendAttempted(attempt),
    rendered_empty: cause === 'empty_render',
    result_empty: response?.result?.empty ?? null,
    pay_id: task.settings?.pay_id ?? null,
  };
}

function extractCode(text: string | null): string | null {
  return CODE.exec(text ?? '')?.[0] ?? null;
}

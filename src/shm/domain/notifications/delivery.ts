import type { Task } from '../../api/task.repository.js';
import { type Delivery, DELIVERY_VERDICTS } from './notification.schema.js';

/** The messages of SHM's Telegram and mail transports when they send nothing, mostly under SUCCESS. */
const CAUSES: [message: RegExp, cause: Delivery['cause']][] = [
  [/Шаблон не содержит данных|The message is empty/, 'empty_render'],
  [/не добавил этого бота|chat_id не найден|chat not found/, 'no_chat'],
  [/заблокировал Telegram|bot was blocked/, 'bot_blocked'],
  [/User email undefined/, 'no_email'],
  [/template with .* not found/, 'template_missing'],
];

/** A task that ends sooner has probably made no network call. */
const MIN_SEND_SECONDS = 0.05;

export function exceedsMinSendDuration({ response }: Task): boolean | null {
  const duration = response?.spool?.duration ?? null;
  return duration === null ? null : duration >= MIN_SEND_SECONDS;
}

/** Classifies by the transport's response, because SHM records most unsent messages as SUCCESS. */
export function classifyDelivery(task: Task, transport: string | null): Delivery {
  const { response, error, status, httpStatus } = task;
  const transportMessage = [error, response?.msg].join(' ');
  const cause = CAUSES.find(([pattern]) => pattern.test(transportMessage))?.[1] ?? null;

  if (response?.delivery?.status) {
    const { status: recorded, reason } = response.delivery;
    return {
      verdict: DELIVERY_VERDICTS.find((verdict) => verdict === recorded.toUpperCase()) ?? 'NOT_RECORDED',
      verdict_source: 'delivery',
      cause: reason === 'EMPTY_RENDER' ? 'empty_render' : cause,
    };
  }
  if (/^skipped/i.test(response?.message ?? ''))
    return { verdict: 'SKIPPED', verdict_source: 'message', cause: 'empty_render' };
  // SHM follows redirects where it can, so a 3xx that remains reached nobody, and carries an error.
  if (httpStatus !== null)
    return { verdict: error ? 'UNDELIVERED' : 'DELIVERED', verdict_source: 'http_status', cause };
  // A Telegram template can call the API itself, and then has no text left to return.
  if (cause === 'empty_render' && transport === 'telegram' && exceedsMinSendDuration(task))
    return { verdict: 'NOT_RECORDED', verdict_source: 'none', cause: null };
  if (cause === 'empty_render') return { verdict: 'SKIPPED', verdict_source: 'transport', cause };
  if (cause || error || status === 'FAIL' || status === 'STUCK')
    return { verdict: 'UNDELIVERED', verdict_source: 'transport', cause };
  if (status === 'SUCCESS' && (response?.response?.ok || response?.mail))
    return { verdict: 'DELIVERED', verdict_source: 'transport', cause };
  // The Telegram transport records no message only when the client has no chat.
  if (
    status === 'SUCCESS' &&
    transport === 'telegram' &&
    response?.spool &&
    !response.message &&
    !response.msg
  )
    return { verdict: 'UNDELIVERED', verdict_source: 'transport', cause: 'no_chat' };
  return { verdict: 'NOT_RECORDED', verdict_source: 'none', cause };
}

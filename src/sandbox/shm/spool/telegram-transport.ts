import type { ShmDatabase } from '../db/database.js';
import type { TaskRow } from '../db/rows.js';
import { toObject, toText } from '../json.js';
import type { TaskOutcome } from './http-exchange.js';

export const NO_CHAT = {};
export const EMPTY_MESSAGE = { msg: 'Шаблон не содержит данных' };
export const SENT = {
  message: 'successful',
  profile: 'telegram_bot',
  response: { ok: true, result: { text: 'EXAMPLE' } },
};

/** An undelivered message also has the status SUCCESS. */
export function sendTelegram(db: ShmDatabase, { user_id, event, settings }: TaskRow): TaskOutcome {
  const id = toText(settings?.template_id ?? toObject(event.settings)?.template_id);
  const template = db.templates.get(id);
  if (!template) return { status: 'STUCK', response: { error: `template with id \`${id}\` not found` } };
  if (!template.data) return { status: 'SUCCESS', response: EMPTY_MESSAGE };
  return { status: 'SUCCESS', response: db.clients.getRow(user_id)?.settings?.telegram ? SENT : NO_CHAT };
}

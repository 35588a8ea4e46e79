import { uniqBy } from 'es-toolkit';
import { createTextSchema, timeZone } from './value-types.js';

export interface TelegramOperator {
  userId: number;
  /** The entry of the callers file whose permissions the user has. */
  callerName?: string;
}

export interface TimeOfDay {
  hour: number;
  minute: number;
  timeZone: string;
}

const MAX_OPERATOR_COUNT = 20;

export const telegramOperators = createTextSchema<TelegramOperator[]>(
  `up to ${MAX_OPERATOR_COUNT} different Telegram user ids, each as 123456 or as caller-name:123456`,
  (text) => {
    const entries = text
      .replace(/\s*:\s*/g, ':')
      .split(/[\s,;]+/)
      .filter(Boolean);
    const operators = entries.flatMap((entry) => {
      const [, callerName, userId] = /^(?:([^:]+):)?([1-9]\d{0,14})$/.exec(entry) ?? [];
      return userId ? [{ userId: Number(userId), callerName }] : [];
    });
    const isValid = uniqBy(operators, ({ userId }) => userId).length === entries.length;
    return isValid && entries.length <= MAX_OPERATOR_COUNT ? operators : undefined;
  },
);

export function formatTelegramOperators(operators: TelegramOperator[]): string {
  return operators
    .map(({ userId, callerName }) => (callerName ? `${callerName}:${userId}` : userId))
    .join(',');
}

export const telegramChatId = createTextSchema("a chat's id, such as -1001234567890", (text) =>
  /^-?[1-9]\d{0,14}$/.test(text) ? Number(text) : undefined,
);

export const timeOfDay = createTextSchema<TimeOfDay>(
  'a time of day with an optional time zone, such as 09:00 Europe/Moscow',
  (text) => {
    const [, hour, minute, zone = 'UTC'] = /^([01]?\d|2[0-3])[:.]([0-5]\d)(?:\s+(\S+))?$/.exec(text) ?? [];
    const { data } = timeZone.safeParse(zone);
    return hour && data ? { hour: Number(hour), minute: Number(minute), timeZone: data } : undefined;
  },
);

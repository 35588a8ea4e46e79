import * as z from 'zod';
import { ShmResource } from './shm-resource.js';
import {
  bit,
  jsonObject,
  numeric,
  optionalFlag,
  text,
  withJsonParsing,
  withNullFallback,
} from './shm-values.js';

const telegram = z.object({
  chat_id: withNullFallback(numeric),
  user_id: withNullFallback(numeric),
  username: withNullFallback(text),
  login: withNullFallback(text),
});

export const autoPayments = withNullFallback(z.object({ enabled: optionalFlag }));

const CLIENT = new ShmResource('GET /admin/user', 'user_id', (time) => ({
  user_id: numeric,
  gid: numeric.nullable(),
  login: text.nullable(),
  login2: text.nullish(),
  full_name: text.nullable(),
  phone: text.nullish(),
  comment: text.nullable(),
  balance: numeric,
  bonus: numeric,
  credit: numeric.nullable(),
  discount: numeric.nullable(),
  can_overdraft: bit.nullable(),
  partner_id: withNullFallback(numeric),
  block: bit,
  created: time.nullable(),
  settings: withNullFallback(
    withJsonParsing(z.object({ email: withNullFallback(text), telegram: withNullFallback(telegram) })),
  ),
}));

const FUNDS_COLUMNS = [
  'login',
  'full_name',
  'block',
  'balance',
  'bonus',
  'credit',
  'discount',
  'can_overdraft',
] as const;

export const CLIENTS = CLIENT.selectColumns(
  [
    'login',
    'login2',
    'full_name',
    'phone',
    'balance',
    'bonus',
    'credit',
    'partner_id',
    'block',
    'created',
    'settings',
  ],
  (row) => row.extend({ credit: withNullFallback(row.shape.credit) }),
);

export const CLIENT_IDS = CLIENT.selectColumns([]);

/** Plans are priced from these columns, so `credit` and `discount` must be known. */
export const PAYERS = CLIENT.selectColumns([...FUNDS_COLUMNS, 'partner_id'], (row) =>
  row.extend({ login: row.shape.login.optional(), credit: numeric, discount: numeric }),
);

/** The editable columns, in the form in which they are written. */
export const CLIENT_PROFILES = CLIENT.selectColumns(
  ['gid', 'block', 'full_name', 'phone', 'comment'],
  (row) => row.extend({ block: numeric, phone: text.nullable().default(null) }),
);

export const CLIENT_PAY_SETTINGS = CLIENT.selectColumns([], (row) =>
  row.extend({
    settings: withJsonParsing(
      z
        .object({
          pay_systems: jsonObject.nullish(),
          auto_payments: autoPayments,
          deny_auto_payments: optionalFlag,
        })
        .nullable(),
    ),
  }),
);

export const CLIENT_SETTINGS = CLIENT.selectColumns([], (row) =>
  row.extend({ settings: withJsonParsing(jsonObject.nullable()) }),
);

export const BALANCE_COLUMNS = [
  'partner_id',
  'balance',
  'bonus',
  'credit',
  'discount',
  'can_overdraft',
  'block',
  'created',
] as const;

/** No personal data. */
export const CLIENT_BALANCES = CLIENT.selectColumns(BALANCE_COLUMNS);

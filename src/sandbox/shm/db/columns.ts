/** `text` is matched with LIKE; `exact` is text that is a key, and so loses its wildcards. */
export type ColumnKind = 'number' | 'money' | 'text' | 'exact' | 'date' | 'json';
export type Columns = ReadonlyMap<string, ColumnKind>;

/** Takes the space-separated column names of each kind. */
export function defineColumns(namesByKind: Partial<Record<ColumnKind, string>>): Columns {
  const groups = Object.entries(namesByKind) as [ColumnKind, string][];
  return new Map(groups.flatMap(([kind, names]) => names.split(' ').map((name) => [name, kind] as const)));
}

export const CLIENT_COLUMNS = defineColumns({
  number: 'user_id partner_id type discount block gid perm_credit can_overdraft verified create_act',
  money: 'balance credit bonus',
  text: 'login login2 password comment dogovor full_name phone',
  date: 'created last_login',
  json: 'settings',
});

export const ACCOUNT_COLUMNS = defineColumns({
  number: 'user_id',
  exact: 'login',
  text: 'type',
  json: 'settings',
});

export const TARIFF_COLUMNS = defineColumns({
  number:
    'service_id period next allow_to_order max_count question pay_always no_discount pay_in_credit is_composite deleted',
  money: 'cost',
  text: 'name category descr',
  json: 'children config',
});

export const SERVICE_COLUMNS = defineColumns({
  number: 'user_service_id user_id service_id auto_bill withdraw_id next parent',
  text: 'status status_before',
  date: 'created expire',
  json: 'settings',
});

export const WITHDRAWAL_COLUMNS = defineColumns({
  number: 'withdraw_id user_id discount months service_id qnt user_service_id',
  money: 'cost bonus total',
  date: 'create_date withdraw_date end_date',
});

export const PAYMENT_COLUMNS = defineColumns({
  number: 'id user_id',
  money: 'money',
  text: 'pay_system_id uniq_key',
  date: 'date',
  json: 'comment',
});

export const BONUS_COLUMNS = defineColumns({
  number: 'id user_id',
  money: 'bonus',
  date: 'date',
  json: 'comment',
});

export const PROMO_COLUMNS = defineColumns({
  number: 'user_id used_by',
  exact: 'id',
  text: 'template_id',
  date: 'created used expire',
  json: 'settings',
});

export const TASK_COLUMNS = defineColumns({
  number: 'id user_id user_service_id prio delayed',
  text: 'status',
  date: 'created executed',
  json: 'response event settings',
});

export const ATTEMPT_COLUMNS: Columns = new Map([...TASK_COLUMNS, ['spool_id', 'number']]);

export const STORAGE_COLUMNS = defineColumns({
  number: 'user_id user_service_id',
  exact: 'name',
  text: 'data',
  date: 'created',
  json: 'settings',
});

export const EVENT_COLUMNS = defineColumns({
  number: 'id server_gid',
  text: 'kind title name',
  json: 'settings',
});

export const SERVER_COLUMNS = defineColumns({
  number: 'server_id server_gid weight success_count fail_count services_count enabled',
  text: 'name transport host ip',
  json: 'settings',
});

export const SERVER_GROUP_COLUMNS = defineColumns({
  number: 'group_id',
  text: 'name transport type',
  json: 'settings',
});

import type { JsonObject } from '../json.js';
import { toShmTime } from '../time.js';
import type { ClientRow, ServerRow, TariffRow, TaskRow } from './rows.js';

export const PASSWORD_HASH = '$7$100000$EXAMPLE$EXAMPLE';

/** `created` defaults to the system time for test fixtures; the simulator passes its clock's time. */
export function buildClientRow(
  login: string,
  created: string = toShmTime(Date.now()),
): Omit<ClientRow, 'user_id'> {
  return {
    partner_id: null,
    login,
    login2: null,
    password: PASSWORD_HASH,
    type: 0,
    created,
    last_login: null,
    discount: 0,
    balance: 0,
    credit: 0,
    comment: null,
    dogovor: null,
    block: 0,
    gid: 0,
    perm_credit: 0,
    full_name: null,
    can_overdraft: 0,
    bonus: 0,
    phone: null,
    verified: 0,
    create_act: 1,
    settings: null,
  };
}

export function buildTariffRow(name: string, cost: number): Omit<TariffRow, 'service_id'> {
  return {
    name,
    cost,
    period: 1,
    category: null,
    children: null,
    next: 0,
    allow_to_order: 0,
    max_count: null,
    question: null,
    pay_always: 0,
    no_discount: 0,
    descr: null,
    pay_in_credit: 0,
    config: null,
    is_composite: 0,
    deleted: 0,
  };
}

export function buildServerRow(transport: string): Omit<ServerRow, 'server_id'> {
  return {
    server_gid: null,
    name: null,
    transport,
    host: null,
    ip: null,
    weight: 100,
    success_count: 0,
    fail_count: 0,
    services_count: 0,
    enabled: 1,
    settings: null,
  };
}

/** `created` defaults as in `buildClientRow`. */
export function buildTaskRow(
  userId: number,
  event: JsonObject,
  settings: JsonObject | null,
  created: string = toShmTime(Date.now()),
): Omit<TaskRow, 'id'> {
  return {
    user_id: userId,
    user_service_id: null,
    response: null,
    event,
    prio: 100,
    status: 'NEW',
    created,
    executed: null,
    delayed: 0,
    settings,
  };
}

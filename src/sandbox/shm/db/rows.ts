import type { JsonObject } from '../json.js';

export type ServiceStatus = 'INIT' | 'NOT PAID' | 'PROGRESS' | 'ACTIVE' | 'BLOCK' | 'REMOVED' | 'ERROR';
export type TaskStatus = 'NEW' | 'SUCCESS' | 'FAIL' | 'DELAYED' | 'STUCK' | 'PAUSED';

export type ClientRow = {
  user_id: number;
  partner_id: number | null;
  login: string;
  login2: string | null;
  password: string | null;
  type: number;
  created: string;
  last_login: string | null;
  discount: number;
  balance: number;
  credit: number;
  comment: string | null;
  dogovor: string | null;
  block: number;
  gid: number;
  perm_credit: number;
  full_name: string | null;
  can_overdraft: number;
  bonus: number;
  phone: string | null;
  verified: number;
  create_act: number;
  settings: JsonObject | null;
};

export type AccountRow = {
  id: number;
  login: string;
  type: string;
  user_id: number;
  settings: JsonObject | null;
};

export type TariffRow = {
  service_id: number;
  name: string;
  cost: number;
  period: number;
  category: string | null;
  children: JsonObject[] | null;
  next: number | null;
  allow_to_order: number;
  max_count: number | null;
  question: number | null;
  pay_always: number;
  no_discount: number;
  descr: string | null;
  pay_in_credit: number;
  config: JsonObject | null;
  is_composite: number;
  deleted: number;
};

export type ServiceRow = {
  user_service_id: number;
  user_id: number;
  service_id: number;
  auto_bill: number;
  withdraw_id: number | null;
  created: string;
  expire: string | null;
  status_before: ServiceStatus;
  status: ServiceStatus;
  next: number | null;
  parent: number | null;
  settings: JsonObject | null;
};

export type WithdrawalRow = {
  withdraw_id: number;
  user_id: number;
  create_date: string;
  withdraw_date: string | null;
  end_date: string | null;
  cost: number;
  discount: number;
  bonus: number;
  months: number;
  total: number;
  service_id: number;
  qnt: number;
  user_service_id: number;
};

export type PaymentRow = {
  id: number;
  user_id: number;
  pay_system_id: string | null;
  money: number;
  date: string;
  comment: JsonObject | null;
  uniq_key: string | null;
};

export type BonusRow = {
  id: number;
  user_id: number;
  bonus: number;
  date: string;
  comment: JsonObject | null;
};

export type PromoRow = {
  row_id: number;
  id: string;
  user_id: number;
  template_id: string;
  created: string;
  used: string | null;
  used_by: number | null;
  expire: string | null;
  settings: JsonObject | null;
};

export type TaskRow = {
  id: number;
  user_id: number;
  user_service_id: null;
  response: JsonObject | null;
  event: JsonObject;
  prio: number;
  status: TaskStatus;
  created: string;
  executed: string | null;
  delayed: number;
  settings: JsonObject | null;
};

export type AttemptRow = TaskRow & { spool_id: number };

export type StorageRow = {
  id: number;
  user_id: number;
  name: string;
  user_service_id: number | null;
  created: string;
  /** An object is serialised when it is read. */
  data: object | string | null;
  settings: JsonObject | null;
};

export type EventRow = {
  id: number;
  kind: string;
  title: string;
  name: string;
  server_gid: number | null;
  settings: JsonObject | null;
};

export type ServerRow = {
  server_id: number;
  server_gid: number | null;
  name: string | null;
  transport: string;
  host: string | null;
  ip: string | null;
  weight: number;
  success_count: number;
  fail_count: number;
  services_count: number;
  enabled: number;
  settings: JsonObject | null;
};

export type ServerGroupRow = {
  group_id: number;
  name: string | null;
  transport: string;
  type: string;
  settings: JsonObject | null;
};

export type TemplateRow = { id: string; data: string | null; settings: JsonObject | null };

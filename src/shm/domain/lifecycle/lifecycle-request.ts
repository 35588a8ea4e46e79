/** Each action needs these arguments, and takes no others. */
export const ARGUMENTS_BY_ACTION = {
  give: ['service_id'],
  touch: ['user_service_id'],
  change_plan: ['user_service_id', 'service_id', 'finish_active'],
  schedule_change: ['user_service_id', 'service_id'],
  cancel_scheduled_change: ['user_service_id'],
  cancel_at_period_end: ['user_service_id'],
  set_auto_bill: ['user_service_id', 'auto_bill'],
  stop: ['user_service_id'],
  activate: ['user_service_id'],
  delete: ['user_service_id'],
} as const;

export type LifecycleAction = keyof typeof ARGUMENTS_BY_ACTION;

export type LifecycleRequest = {
  [Name in LifecycleAction]: { action: Name; user_id: number } & Record<
    (typeof ARGUMENTS_BY_ACTION)[Name][number],
    number
  >;
}[LifecycleAction];

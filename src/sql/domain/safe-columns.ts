import { mapValues } from 'es-toolkit';

export type SafeColumns = ReadonlyMap<string, readonly string[]>;

/*
 * All that `sql_query` may read; config/sql/ grants exactly this. SQL can encode a value past any redaction,
 * so whatever can hold a secret is left out: credentials, JSON, URLs and free notes.
 */

function defineTables(columns: Record<string, string>): SafeColumns {
  return new Map(Object.entries(mapValues(columns, (names) => names.split(/\s+/))));
}

export const SHM_COLUMNS = defineTables({
  // Not `login`: a token account's is the token's hash.
  accounts: 'type user_id',
  acts: 'act_id user_id date show_act',
  acts_data: 'id act_id user_id service_id user_service_id withdraw_id amount name start_date stop_date',
  bonus_history: 'id user_id date bonus',
  discounts: 'discount_id title months percent share',
  events: 'id kind title name server_gid',
  invoices: 'id date user_id total',
  pays_history: 'id user_id pay_system_id money date',
  promo_codes: 'user_id template_id created used used_by expire',
  servers: 'server_id server_gid name transport ip weight success_count fail_count services_count enabled',
  servers_groups: 'group_id name transport type',
  services: `service_id name cost period category next allow_to_order max_count pay_always no_discount
    pay_in_credit is_composite deleted`,
  spool: 'id user_id user_service_id prio status created executed delayed',
  spool_history: 'id spool_id user_id user_service_id prio status created executed delayed',
  storage: 'user_id name user_service_id created',
  user_services: `user_service_id user_id service_id auto_bill withdraw_id created expire status_before status
    next parent`,
  users: `user_id partner_id login login2 type created last_login discount balance credit dogovor block gid
    perm_credit full_name can_overdraft bonus phone verified create_act`,
  withdraw_history: `withdraw_id user_id create_date withdraw_date end_date cost discount bonus months total
    service_id qnt user_service_id`,
});

export const PANEL_COLUMNS = defineTables({
  config_profile_inbounds: 'uuid profile_uuid tag type network security port',
  config_profile_inbounds_to_nodes: 'config_profile_inbound_uuid node_uuid',
  config_profiles: 'uuid name created_at updated_at',
  external_squads: 'uuid name created_at updated_at',
  hosts: `uuid remark address port is_disabled is_hidden security_layer config_profile_inbound_uuid
    config_profile_uuid tags`,
  hosts_to_nodes: 'host_uuid node_uuid',
  hwid_user_devices:
    'hwid user_id platform os_version device_model user_agent request_ip created_at updated_at',
  infra_billing_history: 'uuid provider_uuid amount billed_at',
  infra_billing_nodes: 'uuid node_uuid provider_uuid name next_billing_at created_at updated_at',
  infra_providers: 'uuid name created_at updated_at',
  internal_squad_host_exclusions: 'host_uuid squad_uuid',
  internal_squad_inbounds: 'internal_squad_uuid inbound_uuid',
  internal_squad_members: 'internal_squad_uuid user_id',
  internal_squads: 'uuid name created_at updated_at',
  nodes: `id uuid name address port country_code tags is_connected is_connecting is_disabled last_status_change
    is_traffic_tracking_active traffic_reset_day traffic_limit_bytes traffic_used_bytes notify_percent
    consumption_multiplier active_config_profile_uuid provider_uuid created_at updated_at`,
  nodes_usage_history: 'node_uuid download_bytes upload_bytes total_bytes created_at updated_at',
  nodes_user_usage_history: 'node_id user_id total_bytes created_at updated_at',
  torrent_blocker_reports: 'id user_id node_id created_at',
  user_subscription_request_history:
    'id user_id request_ip user_agent request_at srr_response_type srr_rule_name',
  user_traffic: `id used_traffic_bytes lifetime_used_traffic_bytes online_at last_connected_node_uuid
    first_connected_at`,
  users: `id username status tag email telegram_id traffic_limit_bytes traffic_limit_strategy hwid_device_limit
    expire_at sub_revoked_at last_traffic_reset_at last_triggered_threshold external_squad_uuid created_at
    updated_at`,
});

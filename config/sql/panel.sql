-- What sql_query may read in the database of Remnawave 3.3. First make the role:
--   CREATE ROLE hq_mcp LOGIN PASSWORD 'your-password';
-- Run this file in that database, as a superuser.

ALTER ROLE hq_mcp SET temp_file_limit = '1GB';
GRANT USAGE ON SCHEMA public TO hq_mcp;

GRANT SELECT (uuid, profile_uuid, tag, type, network, security, port) ON config_profile_inbounds TO
  hq_mcp;
GRANT SELECT (config_profile_inbound_uuid, node_uuid) ON config_profile_inbounds_to_nodes TO hq_mcp;
GRANT SELECT (uuid, name, created_at, updated_at) ON config_profiles TO hq_mcp;
GRANT SELECT (uuid, name, created_at, updated_at) ON external_squads TO hq_mcp;
GRANT SELECT (uuid, remark, address, port, is_disabled, is_hidden, security_layer,
  config_profile_inbound_uuid, config_profile_uuid, tags) ON hosts TO hq_mcp;
GRANT SELECT (host_uuid, node_uuid) ON hosts_to_nodes TO hq_mcp;
GRANT SELECT (hwid, user_id, platform, os_version, device_model, user_agent, request_ip, created_at,
  updated_at) ON hwid_user_devices TO hq_mcp;
GRANT SELECT (uuid, provider_uuid, amount, billed_at) ON infra_billing_history TO hq_mcp;
GRANT SELECT (uuid, node_uuid, provider_uuid, name, next_billing_at, created_at, updated_at) ON
  infra_billing_nodes TO hq_mcp;
GRANT SELECT (uuid, name, created_at, updated_at) ON infra_providers TO hq_mcp;
GRANT SELECT (host_uuid, squad_uuid) ON internal_squad_host_exclusions TO hq_mcp;
GRANT SELECT (internal_squad_uuid, inbound_uuid) ON internal_squad_inbounds TO hq_mcp;
GRANT SELECT (internal_squad_uuid, user_id) ON internal_squad_members TO hq_mcp;
GRANT SELECT (uuid, name, created_at, updated_at) ON internal_squads TO hq_mcp;
GRANT SELECT (id, uuid, name, address, port, country_code, tags, is_connected, is_connecting, is_disabled,
  last_status_change, is_traffic_tracking_active, traffic_reset_day, traffic_limit_bytes,
  traffic_used_bytes, notify_percent, consumption_multiplier, active_config_profile_uuid, provider_uuid,
  created_at, updated_at) ON nodes TO hq_mcp;
GRANT SELECT (node_uuid, download_bytes, upload_bytes, total_bytes, created_at, updated_at) ON
  nodes_usage_history TO hq_mcp;
GRANT SELECT (node_id, user_id, total_bytes, created_at, updated_at) ON nodes_user_usage_history TO
  hq_mcp;
GRANT SELECT (id, user_id, node_id, created_at) ON torrent_blocker_reports TO hq_mcp;
GRANT SELECT (id, user_id, request_ip, user_agent, request_at, srr_response_type, srr_rule_name) ON
  user_subscription_request_history TO hq_mcp;
GRANT SELECT (id, used_traffic_bytes, lifetime_used_traffic_bytes, online_at, last_connected_node_uuid,
  first_connected_at) ON user_traffic TO hq_mcp;
GRANT SELECT (id, username, status, tag, email, telegram_id, traffic_limit_bytes, traffic_limit_strategy,
  hwid_device_limit, expire_at, sub_revoked_at, last_traffic_reset_at, last_triggered_threshold,
  external_squad_uuid, created_at, updated_at) ON users TO hq_mcp;

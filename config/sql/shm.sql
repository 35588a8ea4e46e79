-- What sql_query may read in SHM's database. First make the account:
--   CREATE USER hq_mcp IDENTIFIED BY 'your-password';
-- Run this file in that database, then shm-2.sql or shm-3.sql.

GRANT SELECT (act_id, user_id, date, show_act) ON acts TO hq_mcp;
GRANT SELECT (id, act_id, user_id, service_id, user_service_id, withdraw_id, amount, name, start_date,
  stop_date) ON acts_data TO hq_mcp;
GRANT SELECT (id, user_id, date, bonus) ON bonus_history TO hq_mcp;
GRANT SELECT (discount_id, title, months, percent, share) ON discounts TO hq_mcp;
GRANT SELECT (id, kind, title, name, server_gid) ON events TO hq_mcp;
GRANT SELECT (id, date, user_id, total) ON invoices TO hq_mcp;
GRANT SELECT (id, user_id, pay_system_id, money, date) ON pays_history TO hq_mcp;
GRANT SELECT (user_id, template_id, created, used, used_by, expire) ON promo_codes TO hq_mcp;
GRANT SELECT (server_id, server_gid, name, transport, ip, weight, success_count, fail_count,
  services_count, enabled) ON servers TO hq_mcp;
GRANT SELECT (group_id, name, transport, type) ON servers_groups TO hq_mcp;
GRANT SELECT (service_id, name, cost, period, category, next, allow_to_order, max_count, pay_always,
  no_discount, pay_in_credit, is_composite, deleted) ON services TO hq_mcp;
GRANT SELECT (id, user_id, user_service_id, prio, status, created, executed, `delayed`) ON spool TO
  hq_mcp;
GRANT SELECT (id, spool_id, user_id, user_service_id, prio, status, created, executed, `delayed`) ON
  spool_history TO hq_mcp;
GRANT SELECT (user_id, name, user_service_id, created) ON storage TO hq_mcp;
GRANT SELECT (user_service_id, user_id, service_id, auto_bill, withdraw_id, created, expire,
  status_before, status, next, parent) ON user_services TO hq_mcp;
GRANT SELECT (user_id, partner_id, login, type, created, last_login, discount, balance, credit, dogovor,
  block, gid, perm_credit, full_name, can_overdraft, bonus, phone, verified, create_act) ON users TO hq_mcp;
GRANT SELECT (withdraw_id, user_id, create_date, withdraw_date, end_date, cost, discount, bonus, months,
  total, service_id, qnt, user_service_id) ON withdraw_history TO hq_mcp;

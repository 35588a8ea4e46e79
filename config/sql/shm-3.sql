-- After shm.sql, on SHM 3.

GRANT SELECT (type, user_id) ON accounts TO hq_mcp;

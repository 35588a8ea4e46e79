-- After shm.sql, on SHM 2.19.

GRANT SELECT (login2) ON users TO hq_mcp;

image:
  repository: registry.example.com/hq-mcp
  tag: 0123456789abcdef0123456789abcdef01234567
settings:
  SHM_BASE_URL: https://billing.example.com/shm/v1
  REMNA_BASE_URL: https://panel.example.com
secrets:
  SHM_ADMIN_AUTH: { name: hq-mcp, key: shm-admin-auth }
  REMNA_API_TOKEN: { name: hq-mcp, key: remna-api-token }
  HQ_MCP_HTTP_TOKENS: { name: hq-mcp, key: http-tokens }

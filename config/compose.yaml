# One replica, with its state in a volume. No port is published: a bot or a TLS proxy joins the hq-mcp network
# and calls http://hq-mcp:42480. See docs/deployment.md.
name: hq-mcp

services:
  hq-mcp:
    image: ${HQ_MCP_IMAGE:-hq-mcp}:${REVISION:?expected the 40-character commit SHA of the image}
    # Anyone can publish under a short name, so the default image is never pulled.
    pull_policy: ${HQ_MCP_PULL_POLICY:-never}
    restart: unless-stopped
    user: '10001:10001'
    read_only: true
    cap_drop: [ALL]
    security_opt: ['no-new-privileges:true']
    mem_limit: 1g
    pids_limit: 128
    # Longer than the longest apply, 155 seconds with the default HQ_MCP_CALL_TIMEOUT_MS.
    stop_grace_period: 180s
    env_file: ${HQ_MCP_CONFIG_DIR:-/etc/hq-mcp}/settings.env
    volumes:
      - type: bind
        source: ${HQ_MCP_CONFIG_DIR:-/etc/hq-mcp}/secrets
        target: /run/secrets/hq-mcp
        read_only: true
      - state:/var/lib/hq-mcp
    logging:
      driver: local

networks:
  default:
    name: hq-mcp

volumes:
  state:

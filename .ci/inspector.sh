#!/usr/bin/env bash
# Uses the built server through the official MCP Inspector, over stdio and HTTP.
set -euo pipefail
cd "$(dirname "$0")/.."
source .ci/tools.sh
use_scratch

# It takes over 100 MB, so it is not a development dependency.
INSPECTOR_VERSION=2.19.0
prefix="$tools_cache/inspector-$INSPECTOR_VERSION"
if [ ! -e "$prefix/.complete" ]; then
  npm install --prefix "$prefix" --ignore-scripts --no-audit --no-fund --loglevel=error \
    "@modelcontextprotocol/inspector@$INSPECTOR_VERSION" >/dev/null
  touch "$prefix/.complete"
fi

run_inspector() {
  HOME="$scratch" "$prefix/node_modules/.bin/mcp-inspector" --cli "$@" >"$scratch/out" 2>"$scratch/log" ||
    fail "the Inspector with $*: $(tail -n 40 "$scratch/log")"
}

expect_output() {
  grep -qF -- "$1" "$scratch/out" || fail "expected \"$1\" in: $(head -c 2000 "$scratch/out")"
}

# check_server <the Inspector's arguments that name the server>...
check_server() {
  run_inspector "$@" --method tools/list --strict
  expect_output '"hcloud_create_server"'
  if grep -E 'type-union|`type` is an array' "$scratch/log"; then fail 'a listed schema has an array-valued type'; fi
  run_inspector "$@" --method tools/call --tool-name client_overview --tool-arg shm_user_id=2
  expect_output '"user_id": 2'
  run_inspector "$@" --method resources/read --uri hq://codes
  expect_output fake_success
  run_inspector "$@" --method prompts/list
  expect_output '"support_case"'
}

cat >"$scratch/hq-mcp" <<LAUNCHER
#!/bin/sh
export HQ_MCP_TOOLSETS=support,billing,provisioning,subscribers,fleet,reports,plans,hetzner,hetzner-all
export HQ_MCP_MODE=rw HQ_MCP_OUTPUT_SCHEMAS=true LOG_LEVEL=error
exec node "$PWD/dist/main.js" "\$@" --sandbox
LAUNCHER
chmod +x "$scratch/hq-mcp"
check_server "$scratch/hq-mcp"
passed 'the Inspector over stdio'

port="$(free_ports 1)"
token=example-inspector-token-000000
HQ_MCP_HTTP_PORT="$port" HQ_MCP_HTTP_TOKENS="ci:$token" "$scratch/hq-mcp" http 2>"$scratch/http.log" &
wait_for "$scratch/http.log" node -e "fetch('http://127.0.0.1:$port/')"
check_server "http://127.0.0.1:$port/mcp" --transport http --header "Authorization: Bearer $token"
passed 'the Inspector over HTTP'

#!/usr/bin/env bash
# Checks a built image, as a read-only bot on simulated systems, with no network and no real credential.
# Usage: [CONTAINER_ENGINE=podman] scripts/http-container-smoke.sh <image> <commit SHA>
set -euo pipefail

fail() {
  echo "failed: $*" >&2
  exit 1
}

[[ $# = 2 && $2 =~ ^[0-9a-f]{40}$ ]] || fail "usage: $0 <image> <commit SHA of 40 lower-case hex digits>"
image="$1" revision="$2" engine="${CONTAINER_ENGINE:-docker}"
token="$(od -An -N24 -tx1 /dev/urandom | tr -d ' \n')"

label="$("$engine" image inspect --format '{{index .Config.Labels "org.opencontainers.image.revision"}}' "$image")"
[ "$label" = "$revision" ] || fail "the image is labelled \"$label\""

# /tmp is for the sandbox's state. The image's revision must override the variable.
options=(--read-only --tmpfs /tmp --network none --cap-drop ALL --security-opt no-new-privileges
  --env HQ_MCP_PROFILE=bot --env HQ_MCP_MODE=ro --env "HQ_MCP_HTTP_TOKENS=smoke:$token"
  --env HQ_MCP_IMAGE_REVISION=ffffffffffffffffffffffffffffffffffffffff)

if output="$("$engine" run --rm "${options[@]}" "$image" call platform_probe --sandbox 2>&1)" ||
  [[ $output != *HQ_MCP_DEPLOYMENT_CONFIG_REVISION* ]]; then
  fail "expected a bot to need HQ_MCP_DEPLOYMENT_CONFIG_REVISION: $output"
fi

container="$("$engine" run --detach "${options[@]}" \
  --env HQ_MCP_DEPLOYMENT_CONFIG_REVISION=00000000-0000-4000-8000-000000000000 "$image" http --sandbox)"
trap '[ $? = 0 ] || "$engine" logs "$container" >&2 || true; "$engine" rm --force "$container" >/dev/null' EXIT

"$engine" exec --interactive --env "SMOKE_REVISION=$revision" --env "SMOKE_TOKEN=$token" "$container" \
  node --input-type=module - <"$(dirname "$0")/lib/container-probe.mjs"

"$engine" stop "$container" >/dev/null
status="$("$engine" inspect --format '{{.State.ExitCode}}' "$container")"
[ "$status" = 0 ] || fail "SIGTERM ended it with status $status"
echo "ok: $image"

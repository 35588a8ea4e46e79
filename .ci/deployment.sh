#!/usr/bin/env bash
# Checks the chart against a real API server, the Compose file, and the image as far as that goes without an engine.
set -euo pipefail
cd "$(dirname "$0")/.."
source .ci/tools.sh
install_tools kubernetes kubernetes-helm kubernetes-server kubernetes-client etcd docker-compose
export PATH="$tools_cache/kubernetes/bin:$PATH"
use_scratch
# No command here may see a real cluster.
export KUBECONFIG="$scratch/kubeconfig" KUBECACHEDIR="$scratch/kube-cache"

REVISION=0123456789abcdef0123456789abcdef01234567
MINIMAL=config/chart/ci/minimal-values.yaml
FULL=config/chart/ci/full-values.yaml

render() { helm template hq-mcp config/chart --values "$MINIMAL" "$@"; }

# renders <text> <helm option>...
renders() {
  local output
  output="$(render "${@:2}")"
  grep -qF -- "$1" <<<"$output" || fail "expected \"$1\" with ${*:2}"
}

check_chart() {
  for values in "$MINIMAL" "$FULL"; do helm lint --strict --quiet config/chart --values "$values"; done
  refuses 'rw needs PostgreSQL' render --set mode=rw
  refuses 'the chart or the image sets this' render --set settings.HQ_MCP_MODE=rw
  refuses 'this is a secret' render --set settings.HQ_MCP_STORE_KEY=plain
  refuses 'HQ_MCP_STORE_KEY' render --set secrets.HQ_MCP_STORE_KEY=plain
  refuses 'tag' render --set image.tag=latest
  refuses 'needs deploymentConfigRevision' render --set profile=bot
  refuses 'nobody could call' helm template config/chart --set "image.repository=hq-mcp,image.tag=$REVISION" \
    --set secrets.HETZNER_API_TOKEN.name=hq-mcp,secrets.HETZNER_API_TOKEN.key=token
  refuses 'expected 180 or more' render --set terminationGracePeriodSeconds=179
  refuses 'expected 180 or more' render --set terminationGracePeriodSeconds=0
  renders 'terminationGracePeriodSeconds: 180'
  renders 'terminationGracePeriodSeconds: 330' --set settings.HQ_MCP_CALL_TIMEOUT_MS=120000
  renders 'value: "1000000"' --values "$FULL"
  refuses 'worker needs PostgreSQL' render --set worker.enabled=true
  refuses 'alerts need PostgreSQL' render --set secrets.HQ_MCP_OPERATOR_BOT_TOKEN.name=a,secrets.HQ_MCP_OPERATOR_BOT_TOKEN.key=b
  renders 'args: [worker]' --values "$FULL"
  renders 'port: 587' --values "$FULL"
  if grep -qE 'port: 587|worker' <<<"$(render)"; then fail "expected no worker and no SMTP egress with $MINIMAL"; fi
  passed 'helm lint, and the values that the chart refuses'
}

start_control_plane() {
  local etcd peer port token log="$scratch/control-plane.log"
  read -r etcd peer port < <(free_ports 3)
  token="$(node -p 'crypto.randomUUID()')"
  echo "$token,admin,admin,system:masters" >"$scratch/tokens.csv"
  openssl genrsa -out "$scratch/accounts.key" 2048 2>/dev/null

  etcd --data-dir "$scratch/etcd" --unsafe-no-fsync --listen-peer-urls "http://127.0.0.1:$peer" \
    --listen-client-urls "http://127.0.0.1:$etcd" --advertise-client-urls "http://127.0.0.1:$etcd" >>"$log" 2>&1 &
  kube-apiserver --etcd-servers "http://127.0.0.1:$etcd" --bind-address 127.0.0.1 --secure-port "$port" \
    --advertise-address 127.0.0.1 --endpoint-reconciler-type none --service-cluster-ip-range 10.0.0.0/24 \
    --cert-dir "$scratch/certs" --token-auth-file "$scratch/tokens.csv" --authorization-mode RBAC \
    --service-account-issuer https://127.0.0.1 --service-account-key-file "$scratch/accounts.key" \
    --service-account-signing-key-file "$scratch/accounts.key" >>"$log" 2>&1 &
  {
    kubectl config set-cluster ci --server "https://127.0.0.1:$port" --certificate-authority "$scratch/certs/apiserver.crt"
    kubectl config set-credentials ci --token "$token"
    kubectl config set-context ci --cluster ci --user ci --namespace hq-mcp
    kubectl config use-context ci
  } >/dev/null
  wait_for "$log" kubectl get --raw /readyz
  # Pod security only warns of a Deployment. It is enforced on the pods that these controllers make of it.
  kube-controller-manager --kubeconfig "$KUBECONFIG" --controllers deployment,replicaset,serviceaccount \
    --leader-elect=false --secure-port 0 --flex-volume-plugin-dir "$scratch/plugins" >>"$log" 2>&1 &
}

# has_pods <release> [<application name>]
has_pods() {
  [ -n "$(kubectl get pods --selector "app.kubernetes.io/instance=$1,app.kubernetes.io/name=${2:-hq-mcp}" --output name)" ]
}

# admits <release> <helm option>...
admits() {
  helm template "$1" config/chart --namespace hq-mcp "${@:2}" |
    kubectl apply --validate=strict --warnings-as-errors --filename - >/dev/null
  wait_for "$scratch/control-plane.log" has_pods "$1"
}

check_cluster() {
  start_control_plane
  kubectl create namespace hq-mcp >/dev/null
  kubectl label namespace hq-mcp pod-security.kubernetes.io/{enforce,warn}=restricted >/dev/null
  admits minimal --values "$MINIMAL"
  admits bot --values "$MINIMAL" --set "profile=bot,deploymentConfigRevision=$(node -p 'crypto.randomUUID()')"
  # ServiceMonitor is Prometheus Operator's kind, which this server does not know.
  admits full --values "$FULL" --set serviceMonitor.enabled=false
  wait_for "$scratch/control-plane.log" has_pods full hq-mcp-worker
  refuses 'violates PodSecurity "restricted' kubectl run unrestricted --image registry.example.com/hq-mcp
  stop_jobs
  passed "$(kube-apiserver --version) admits the chart's objects and its pods at the restricted level"
}

check_compose() {
  local compose=(env "HQ_MCP_CONFIG_DIR=$scratch" docker-compose --file config/compose.yaml config --format json)
  touch "$scratch/settings.env"
  refuses 'commit SHA' env REVISION= "${compose[@]}"
  env "REVISION=$REVISION" "${compose[@]}" | node -e "
    const service = JSON.parse(fs.readFileSync(0, 'utf8')).services['hq-mcp'];
    assert.deepEqual([service.image, service.ports, service.read_only], ['hq-mcp:$REVISION', undefined, true]);"
  passed 'the Compose file pins the SHA tag and publishes no port'
}

check_image() {
  if [ "$(id -u)" != 0 ]; then
    echo 'skipped: the image, because only root can own its files and become UID 10001'
    return
  fi
  chmod 755 "$scratch"
  bash -n scripts/http-container-smoke.sh
  npm_config_prefer_offline=true SCRATCH="$scratch" node --test-reporter=spec .ci/image.test.mjs
}

for check in ${*:-chart cluster compose image}; do "check_$check"; done

#!/usr/bin/env bash
# Packs a fresh clone, installs it elsewhere from the tarball and from a git URL, and uses what was installed.
set -euo pipefail
cd "$(dirname "$0")/.."
source .ci/tools.sh
use_scratch

MAX_TARBALL_BYTES=3000000
export npm_config_audit=false npm_config_fund=false npm_config_prefer_offline=true npm_config_loglevel=error

# check_binary <path of hq-mcp>
check_binary() {
  "$1" demo >demo.out
  grep -q '^> client_diagnose' demo.out || fail "demo printed: $(cat demo.out)"
  "$1" --sandbox >stdio.out 2>stdio.log <<'REQUESTS' || fail "stdio: $(cat stdio.log)"
{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-11-25","capabilities":{},"clientInfo":{"name":"ci","version":"1"}}}
{"jsonrpc":"2.0","method":"notifications/initialized"}
{"jsonrpc":"2.0","id":2,"method":"tools/list"}
{"jsonrpc":"2.0","id":3,"method":"tools/call","params":{"name":"platform_probe","arguments":{}}}
REQUESTS
  node -e "const responses = fs.readFileSync('stdio.out', 'utf8').trim().split('\n').map(JSON.parse);
    const getResult = (requestId) => responses.find(({ id }) => id === requestId).result;
    assert.equal(getResult(1).serverInfo.name, 'hq-mcp');
    assert(getResult(2).tools.some(({ name }) => name === 'client_diagnose'));
    assert(!getResult(3).isError && getResult(3).structuredContent);"
}

copy_checkout "$scratch/clone"
cd "$scratch/clone"
git init --quiet
git add --all
git -c user.name=ci -c user.email=ci@example.com -c commit.gpgsign=false commit --quiet --message checkout

npm ci >/dev/null
[ ! -e dist ] || fail 'npm ci built, and npm test would build again'
npm run --silent demo >/dev/null
passed 'npm ci and npm run demo in a fresh clone'

# npm wrote these reports, from invented advisories. The moderate one also has a critical one, in a development tool.
refuses GHSA-example-high node scripts/release.mjs --audit-report test/release/audit-high.json
refuses 'gave no report' node scripts/release.mjs --audit-report test/release/audit-unanswered.json
[ ! -e build/release ] || fail 'a refused release left files'
node scripts/release.mjs --audit-report test/release/audit-moderate.json
[ -z "$(git status --porcelain)" ] || fail "packing changed the checkout: $(git status --short)"
(cd build/release && sha256sum --check --quiet SHA256SUMS)
mv build/release/*.tgz "$scratch/hq-mcp.tgz"
size="$(stat --format=%s "$scratch/hq-mcp.tgz")"
[ "$size" -le "$MAX_TARBALL_BYTES" ] || fail "the tarball has $size bytes"
passed "a release with an SBOM, checksums and a tarball of $size bytes"

cd "$scratch"
npm install --global --prefix global --offline ./hq-mcp.tgz >/dev/null
installed=global/lib/node_modules/hq-mcp
[ ! -e "$installed/node_modules" ] || fail 'the tarball installed dependencies'
ls "$installed"/{LICENSE,.env.example,config/sql/panel.sql} >/dev/null
grep -q '^@nestjs/core@' "$installed/dist/THIRD-PARTY-LICENSES.txt"
check_binary global/bin/hq-mcp
passed 'from the tarball: demo and stdio'

mkdir project
cd project
echo '{}' >package.json
npm install "git+file://$scratch/clone" >/dev/null
check_binary node_modules/.bin/hq-mcp
passed 'from a git URL: demo and stdio'

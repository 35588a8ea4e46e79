# Sourced by the CI scripts: what they install on a new machine, and the scratch space that they leave clean.

# Other users run these tools too (PostgreSQL refuses to run as root), and they cannot enter root's home.
tools_cache="${XDG_CACHE_HOME:-$HOME/.cache}/hq-mcp-ci"
if [ "$(id -u)" = 0 ]; then tools_cache=/var/cache/hq-mcp-ci; fi

# install_tools <directory in the cache> <conda-forge package>...
install_tools() {
  local prefix="$tools_cache/$1"
  shift
  [ -e "$prefix/.complete" ] && return
  rm -rf "$prefix"
  (umask 022 && micromamba create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge "$@")
  touch "$prefix/.complete"
}

apt_get() {
  local apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=300)
  if [ "$(id -u)" != 0 ]; then apt=(sudo "${apt[@]}"); fi
  "${apt[@]}" "$@"
}

# conda-forge's prometheus lacks promtool. Debian's is unpacked, because installing it would start a service.
use_promtool() {
  local prefix="$tools_cache/promtool"
  export PATH="$PATH:$prefix/usr/bin"
  command -v promtool >/dev/null && return
  apt_get update
  mkdir -p "$prefix"
  (cd "$prefix" && apt-get -qq download prometheus)
  dpkg-deb --fsys-tarfile "$prefix"/prometheus_*.deb | tar --extract --directory="$prefix" ./usr/bin/promtool
  rm "$prefix"/prometheus_*.deb
}

# Unpacked for the same reason. Its libraries are installed.
use_pgbouncer() {
  local prefix="$tools_cache/pgbouncer"
  export HQ_TEST_PGBOUNCER="$prefix/usr/sbin/pgbouncer"
  "$HQ_TEST_PGBOUNCER" --version >/dev/null 2>&1 && return
  apt_get update
  apt_get install --no-install-recommends openssl $(apt-cache depends pgbouncer | sed -n 's/^ *Depends: \(lib.*\)/\1/p') >/dev/null
  (umask 022 && mkdir -p "$prefix" && cd "$prefix" && apt-get -qq download pgbouncer)
  dpkg-deb --extract "$prefix"/pgbouncer_*.deb "$prefix"
  rm "$prefix"/pgbouncer_*.deb
}

# Unpacked for the same reason.
use_blackbox_exporter() {
  local prefix="$tools_cache/blackbox-exporter"
  export HQ_TEST_BLACKBOX_EXPORTER="$prefix/usr/bin/prometheus-blackbox-exporter"
  [ -x "$HQ_TEST_BLACKBOX_EXPORTER" ] && return
  apt_get update
  (umask 022 && mkdir -p "$prefix" && cd "$prefix" && apt-get -qq download prometheus-blackbox-exporter)
  dpkg-deb --extract "$prefix"/prometheus-blackbox-exporter_*.deb "$prefix"
  rm "$prefix"/prometheus-blackbox-exporter_*.deb
}

use_chromium() {
  command -v chromium >/dev/null && return
  apt_get update
  apt_get install --no-install-recommends chromium fonts-dejavu-core >/dev/null
}

# Sets $scratch. When the script exits, its background jobs are stopped, newest first, and $scratch is removed.
use_scratch() {
  scratch="$(mktemp -d)"
  trap 'stop_jobs; rm -rf "$scratch"' EXIT
}

stop_jobs() {
  for pid in $(jobs -p | tac); do
    kill "$pid" 2>/dev/null && wait "$pid" || true
  done
}

# free_ports <count>
free_ports() {
  node -e "const servers = Array.from({ length: $1 }, () => net.createServer().listen(0, '127.0.0.1'));
    Promise.all(servers.map((server) => events.once(server, 'listening'))).then(() => {
      console.log(servers.map((server) => server.address().port).join(' '));
      process.exit();
    });"
}

# wait_for <log to show on failure> <command>...
wait_for() {
  local log="$1"
  shift
  for _ in $(seq 240); do
    "$@" >/dev/null 2>&1 && return
    sleep 0.5
  done
  tail -n 40 "$log" >&2
  fail "gave up waiting for: $*"
}

# refuses <text that the command must print> <command>...
refuses() {
  local expected="$1" output
  shift
  if output="$("$@" 2>&1)"; then fail "expected a refusal ($expected) from: $*"; fi
  grep -qF -- "$expected" <<<"$output" || fail "expected \"$expected\" from: $*"$'\n'"$output"
}

# The checkout as it is now, without what git ignores.
copy_checkout() {
  mkdir -p "$1"
  git ls-files -z --cached --others --exclude-standard |
    tar --create --null --files-from=- --ignore-failed-read | tar --extract --directory="$1"
}

passed() { echo "ok: $*"; }

fail() {
  echo "failed: $*" >&2
  exit 1
}

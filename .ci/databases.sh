# Sourced by .ci/run. Starts a disposable MySQL and PostgreSQL on free loopback ports, exports their admin
# URLs for test/sql, and stops them when the shell exits. Needs micromamba for the first run.

source "$(dirname "${BASH_SOURCE[0]}")/tools.sh"

databases_dir="$(mktemp -d)"
databases_pids=()

# Replaces the shell that calls it, so that a background job's id is the server's own.
exec_unprivileged() {
  cd "$databases_dir"
  if [ "$(id -u)" = 0 ]; then exec setpriv --reuid=nobody --regid=nogroup --clear-groups "$@"; fi
  exec "$@"
}

start_mysql() {
  local bin="$tools_cache/mysql-8.4/bin" log="$databases_dir/mysql.log" port
  local options=(--no-defaults --datadir="$databases_dir/mysql" --skip-log-bin --innodb-flush-log-at-trx-commit=0)
  echo "ALTER USER root@localhost IDENTIFIED BY '$1';" >"$databases_dir/init.sql"
  (exec_unprivileged "$bin/mysqld" "${options[@]}" --initialize-insecure) >"$log" 2>&1 || { cat "$log" >&2; return 1; }
  port="$(free_ports 1)"
  exec_unprivileged "$bin/mysqld" "${options[@]}" --init-file="$databases_dir/init.sql" --mysqlx=OFF \
    --bind-address=127.0.0.1 --port="$port" --socket="$databases_dir/mysql.sock" >>"$log" 2>&1 &
  databases_pids+=($!)
  wait_for "$log" grep -q 'ready for connections' "$log"
  export HQ_TEST_MYSQL_URL="mysql://root:$1@127.0.0.1:$port/mysql"
}

start_postgres() {
  local bin="$tools_cache/postgresql-17/bin" log="$databases_dir/postgres.log" port
  echo "$1" >"$databases_dir/password"
  (exec_unprivileged "$bin/initdb" --pgdata="$databases_dir/postgres" --username=postgres --no-sync --no-locale \
    --encoding=UTF8 --auth=scram-sha-256 --pwfile="$databases_dir/password") >"$log" 2>&1 || { cat "$log" >&2; return 1; }
  port="$(free_ports 1)"
  exec_unprivileged "$bin/postgres" -D "$databases_dir/postgres" -h 127.0.0.1 -p "$port" -k '' -F >>"$log" 2>&1 &
  databases_pids+=($!)
  wait_for "$log" "$bin/pg_isready" --host=127.0.0.1 --port="$port"
  export HQ_TEST_POSTGRES_URL="postgres://postgres:$1@127.0.0.1:$port/postgres"
  # The tests of test/store start and restart clusters of their own.
  export HQ_TEST_POSTGRES_BIN="$bin"
}

stop_databases() {
  for pid in "${databases_pids[@]}"; do
    kill "$pid" 2>/dev/null && wait "$pid" || true
  done
  rm -rf "$databases_dir"
}

trap stop_databases EXIT
if [ "$(id -u)" = 0 ]; then chown nobody "$databases_dir"; fi

install_tools mysql-8.4 'mysql-server=8.4'
install_tools postgresql-17 'postgresql=17'
start_mysql "$(node -p 'crypto.randomUUID()')"
start_postgres "$(node -p 'crypto.randomUUID()')"

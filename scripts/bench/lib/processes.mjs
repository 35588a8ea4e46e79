import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, existsSync, mkdtempSync, openSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

const running = new Set();
const directories = [];

export const resolveBenchPath = (relative) => fileURLToPath(new URL(`../${relative}`, import.meta.url));

export function createTemporaryDirectory() {
  directories.push(mkdtempSync(join(tmpdir(), 'hq-mcp-bench-')));
  return directories.at(-1);
}

/** Starts an isolated Node process, with no inherited variables, `.env` or state. Its stderr goes to a file. */
export function startNode(args, env = {}, { ipc = false } = {}) {
  if (env.HETZNER_API_TOKEN && !env.HETZNER_API_BASE?.startsWith('http://127.0.0.1:'))
    throw new Error(
      `HETZNER_API_BASE=${env.HETZNER_API_BASE} is not on loopback; a benchmark must not call Hetzner`,
    );
  const home = createTemporaryDirectory();
  const [envFile, logFile] = [join(home, 'empty.env'), join(home, 'log')];
  writeFileSync(envFile, '');
  const log = openSync(logFile, 'w');
  const child = spawn(process.execPath, args, {
    cwd: home,
    env: { PATH: process.env.PATH, HOME: home, HQ_MCP_ENV_FILE: envFile, ...env },
    stdio: ['pipe', 'pipe', log, ...(ipc ? ['ipc'] : [])],
  });
  closeSync(log);
  const exited = once(child, 'close').then(() => running.delete(started));

  const started = {
    child,
    exited,
    log: () => readFileSync(logFile, 'utf8'),
    /** Returns `promise`, but rejects if the process exits before it settles. */
    rejectOnExit(promise) {
      return new Promise((resolve, reject) => {
        const rejectWithLog = () =>
          reject(new Error(`${args.at(-1)} exited early:\n${started.log().slice(-2000)}`));
        if (!running.has(started)) return rejectWithLog();
        child.once('close', rejectWithLog);
        promise.then(resolve, reject).finally(() => child.off('close', rejectWithLog));
      });
    },
    /** Calls the handler `name` of a process that runs `serveIpcRequests`. Requests must not overlap. */
    async sendIpcRequest(name, ...values) {
      child.send({ name, values });
      return (await started.rejectOnExit(once(child, 'message')))[0].result;
    },
    /** Null where there is no /proc. */
    getPeakRssMb() {
      const status = `/proc/${child.pid}/status`;
      return existsSync(status) ? /VmHWM:\s*(\d+)/.exec(readFileSync(status, 'utf8'))[1] / 1024 : null;
    },
    /** In ticks of 10 ms. NaN where there is no /proc. */
    getCpuTimeMs() {
      const stat = `/proc/${child.pid}/stat`;
      const fields = existsSync(stat) ? readFileSync(stat, 'utf8').split(') ').at(-1).split(' ') : [];
      return (Number(fields[11]) + Number(fields[12])) * 10;
    },
    /** Null where there is no /proc. A clock tick is 10 ms on Linux. */
    getCpuMs() {
      const stat = `/proc/${child.pid}/stat`;
      if (!existsSync(stat)) return null;
      const [userTicks, systemTicks] = readFileSync(stat, 'utf8').split(') ')[1].split(' ').slice(11, 13);
      return 10 * (Number(userTicks) + Number(systemTicks));
    },
    async close() {
      child.kill('SIGKILL');
      await exited;
    },
  };
  child.setMaxListeners(0);
  running.add(started);
  return started;
}

export async function closeAll() {
  await Promise.all([...running].map((each) => each.close()));
  for (const directory of directories.splice(0)) rmSync(directory, { recursive: true, force: true });
}

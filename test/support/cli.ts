import { type ChildProcessWithoutNullStreams, spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { PassThrough } from 'node:stream';
import { setImmediate, setTimeout } from 'node:timers/promises';
import { pickBy } from 'es-toolkit';
import { runProgram } from '../../src/cli/program.js';
import { PACKAGE_ROOT } from '../../src/settings/package-info.js';
import { registerCleanup, type Env, createTemporaryDirectory } from './hq.js';
import { rmSync, writeFileSync } from 'node:fs';

export const MAIN = join(PACKAGE_ROOT, 'dist/main.js');

/** libfaketime's variables, so that under `faketime` a child process sees the same date as its test. */
const FAKETIME_ENV = process.env.FAKETIME
  ? pickBy(process.env, (_, name) => /^(LD_PRELOAD|FAKETIME.*)$/.test(String(name)))
  : {};

/** Fewer garbage collections during start-up, which is most of a short process's CPU time. */
export const START_UP_HEAP_ARGS = [
  '--min-semi-space-size=16',
  '--initial-old-space-size=128',
  '--single-threaded-gc',
];

interface CliOptions {
  cwd?: string;
  nodeArgs?: string[];
  /** Leaves the heap at Node's default size, for a test that measures memory. */
  hasDefaultHeap?: boolean;
}

/** Returns an environment with no inherited settings, no `.env` and no state. */
export function createIsolatedEnv(env: Env = {}) {
  const home = createTemporaryDirectory();
  registerCleanup({ close: () => rmSync(home, { recursive: true, force: true, maxRetries: 3 }) });
  writeFileSync(join(home, 'empty.env'), '');
  return {
    ...FAKETIME_ENV,
    PATH: process.env.PATH,
    HOME: home,
    HQ_MCP_ENV_FILE: join(home, 'empty.env'),
    ...env,
  } as Record<string, string>;
}

/** The built CLI in a child process, which is killed when the test ends. */
export class CliProcess {
  stdout = '';
  stderr = '';
  readonly child: ChildProcessWithoutNullStreams;
  readonly exited: Promise<number | null>;

  constructor(args: string[], env: Env = {}, { cwd, nodeArgs = [], hasDefaultHeap }: CliOptions = {}) {
    const heapArgs = hasDefaultHeap ? [] : START_UP_HEAP_ARGS;
    this.child = spawn(process.execPath, [...heapArgs, ...nodeArgs, MAIN, ...args], {
      env: createIsolatedEnv(env),
      cwd,
    });
    this.child.stdout.setEncoding('utf8').on('data', (chunk) => (this.stdout += chunk));
    this.child.stderr.setEncoding('utf8').on('data', (chunk) => (this.stderr += chunk));
    this.exited = once(this.child, 'close').then(([code]) => code);
    registerCleanup({ close: () => this.child.kill('SIGKILL') });
  }

  async waitForOutput(pattern: RegExp) {
    for (;;) {
      const match = pattern.exec(this.stdout + this.stderr);
      if (match) return match;
      if (this.child.exitCode !== null) throw new Error(`Exited before printing ${pattern}:\n${this.stderr}`);
      await setTimeout(20);
    }
  }
}

export async function runCli(...args: ConstructorParameters<typeof CliProcess>) {
  const cliProcess = new CliProcess(...args);
  cliProcess.child.stdin.end();
  return { code: await cliProcess.exited, stdout: cliProcess.stdout, stderr: cliProcess.stderr };
}

/**
 * Like `runCli` at a tenth of the CPU time, for a test of what a command prints. It replaces `process.env` and the
 * output streams meanwhile, so calls must not overlap. `call`, `--help` and the servers change or end their process.
 */
export async function runCliInProcess(args: string[], env: Env = {}) {
  const isolatedEnv = createIsolatedEnv(env);
  // The default follows the HOME that this process started with.
  isolatedEnv.HQ_MCP_STATE_DIR ??= join(isolatedEnv.HOME, 'state');
  using cleanup = new DisposableStack();
  cleanup.adopt(jest.replaceProperty(process, 'env', isolatedEnv), (property) => property.restore());
  cleanup.defer(() => (process.exitCode = undefined));
  const output = { stdout: '', stderr: '' };
  for (const name of ['stdout', 'stderr'] as const) {
    const stream = new PassThrough({ encoding: 'utf8' }).on('data', (chunk) => (output[name] += chunk));
    cleanup.use(jest.spyOn(process, name, 'get').mockReturnValue(stream as any));
  }
  await runProgram([process.execPath, MAIN, ...args]);
  await setImmediate();
  return { code: process.exitCode ?? 0, ...output };
}

/** Starts `hq-mcp sandbox` and returns the settings that it prints. */
export async function startSandboxProcess(...args: string[]) {
  const sandbox = new CliProcess(['sandbox', ...args]);
  await sandbox.waitForOutput(/# ready\n/);
  return Object.fromEntries(
    [...sandbox.stdout.matchAll(/^(\w+)=(.*)$/gm)].map(([, name, value]) => [name, value]),
  );
}

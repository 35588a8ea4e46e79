import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { stripVTControlCharacters } from 'node:util';
import { createIsolatedEnv, MAIN, START_UP_HEAP_ARGS } from './cli.js';
import { registerCleanup, type Env } from './hq.js';
import { waitUntil } from './wait-until.js';

/** The built program in a real pseudo-terminal, made by util-linux's `script`. */
export function startInTerminal(args: string[], env: Env = {}) {
  const command = [process.execPath, ...START_UP_HEAP_ARGS, MAIN, ...args]
    .map((word) => `'${word.replaceAll("'", `'\\''`)}'`)
    .join(' ');
  const child = spawn('script', ['-qefc', `stty cols 200 rows 50; ${command}`, '/dev/null'], {
    env: { ...createIsolatedEnv(env), TERM: 'xterm', SHELL: '/bin/sh' },
  });
  registerCleanup({ close: () => child.kill('SIGKILL') });
  let raw = '';
  let consumedLength = 0;
  child.stdout.setEncoding('utf8').on('data', (chunk) => (raw += chunk));
  const readScreen = () => stripVTControlCharacters(raw);

  return {
    readScreen,
    exited: once(child, 'close').then(([code]) => code),
    /** Waits for a new occurrence of `prompt`, then sends `keys`. Keys sent before a prompt is active are lost. */
    async respondToPrompt(prompt: string | RegExp, keys: string) {
      const pattern = typeof prompt === 'string' ? new RegExp(RegExp.escape(prompt)) : prompt;
      await waitUntil(
        () => pattern.test(readScreen().slice(consumedLength)),
        () => `"${prompt}" in:\n${readScreen()}`,
      );
      consumedLength = readScreen().length;
      child.stdin.write(keys);
    },
  };
}

/** `script` takes other arguments on macOS, and Windows has none. */
export const testInTerminal = process.platform === 'linux' ? test : test.skip;

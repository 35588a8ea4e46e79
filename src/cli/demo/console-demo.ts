import { mkdtempDisposable, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { generateToken, hashToken } from '../../http/auth/token.js';
import { BackgroundTasks } from '../../jobs/schedules/background-tasks.js';
import { startHttpServer } from '../http.command.js';
import { waitForStopSignal, withSandbox } from '../launch.js';
import { seedConsole } from './console-seed.js';
import { printLines } from './transcript.js';

const DEMO_ENV = {
  LOG_LEVEL: 'error',
  HQ_MCP_MODE: 'rw',
  HQ_MCP_APPROVAL: 'always',
  HQ_MCP_MONITOR: 'true',
  HQ_MCP_HTTP_PORT: '0',
};

/** Serves the console on the sandbox until the process is stopped. */
export async function runConsoleDemo(): Promise<void> {
  const stopSignal = waitForStopSignal();
  const tokens = { operator: generateToken(), agent: generateToken() };
  const callers = Object.entries(tokens).map(([name, token]) => ({
    name,
    token_sha256: hashToken(token),
    profile: 'human',
    mode: 'rw',
    may_approve: name === 'operator',
  }));
  await using directory = await mkdtempDisposable(join(tmpdir(), 'hq-mcp-demo-'));
  const callersFile = join(directory.path, 'callers.json');
  await writeFile(callersFile, JSON.stringify({ callers }), { mode: 0o600 });

  await withSandbox({ ...DEMO_ENV, HQ_MCP_CALLERS_FILE: callersFile }, async (settings, sandbox) => {
    const app = await startHttpServer(settings);
    const tasks = app.get(BackgroundTasks);
    try {
      await seedConsole(app, sandbox);
      tasks.startTasks('http');
      printLines(
        'The console is running on simulated systems. Press Ctrl+C to stop it.',
        '',
        `  Open   ${await app.getUrl()}/console`,
        `  Token  ${tokens.operator}`,
      );
      await stopSignal;
    } finally {
      await tasks.stopTasks();
      await app.close();
    }
  });
}

import { type SandboxOptions, startSandbox } from '../sandbox/sandbox.js';
import { waitForStopSignal } from './launch.js';

export async function serveSandbox(options: SandboxOptions): Promise<void> {
  const sandbox = await startSandbox(options);
  const stopSignal = waitForStopSignal();
  const lines = Object.entries(sandbox.env).map(([name, value]) => `${name}=${value}`);
  process.stdout.write([...lines, '# ready', ''].join('\n'));
  await stopSignal;
  await sandbox.close();
}

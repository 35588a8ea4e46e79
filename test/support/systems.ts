import { type Sandbox, type SandboxOptions, startSandbox } from '../../src/sandbox/sandbox.js';
import { readLiveEnvironment } from '../../scripts/lib/live-environment.mjs';
import { Scenario } from './scenario/scenario.js';

/** One sandbox for the tests of a file or a `describe`. It is filled in before the first of them. */
export function useSandbox(options: SandboxOptions = {}): Sandbox {
  const sandbox = {} as Sandbox;
  beforeAll(async () => void Object.assign(sandbox, await startSandbox(options)));
  afterAll(() => sandbox.close());
  return sandbox;
}

export const isLive = Boolean((globalThis as any).HQ_LIVE);

/** The SHM versions that a scenario runs on. A live run has one installation, so it runs once. */
export const SHM_VERSIONS = (['2.19.1', '3.0'] as const).slice(0, isLive ? 1 : 2);

/** For scenario tests: the real installations under `npm run test:live`, and otherwise the sandbox. */
export function useSystems(options: SandboxOptions = {}) {
  const sandbox = isLive ? undefined : useSandbox(options);
  const systems = {} as { env: Record<string, string>; scenario: Scenario };
  beforeAll(() => {
    const env = sandbox?.env ?? readLiveEnvironment();
    systems.scenario = new Scenario(env);
    // The scenario builder uses these prefixes, regardless of the installation's configuration.
    systems.env = { ...env, HQ_MCP_PANEL_PREFIXES: 'HQVPN_,us_', HQ_MCP_STORAGE_PREFIX: 'vpn_mrzb_' };
  });
  return systems;
}

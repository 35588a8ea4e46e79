import { renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { stringify } from 'yaml';
import { hashToken } from '../../src/http/auth/token.js';
import { registerCleanup, type Env, createTemporaryDirectory } from './hq.js';
import { createHttpClient, serveHttp } from './http.js';

export const getCallerToken = (name: string) => `example-token-of-${name}-0000000000`;

/** Formats a callers file. `profile` defaults to `human`, and each token is `getCallerToken(name)`. */
export function formatCallersFile(callers: Record<string, object>, extraFields: object = {}) {
  const entries = Object.entries(callers).map(([name, permissions]) => ({
    name,
    token_sha256: hashToken(getCallerToken(name)),
    profile: 'human',
    ...permissions,
  }));
  return stringify({ callers: entries, ...extraFields });
}

/** Creates a callers file with mode 0600, which is deleted when the test ends. */
export function createCallersFile(text: string) {
  const directory = createTemporaryDirectory();
  registerCleanup({ close: () => rmSync(directory, { recursive: true, force: true }) });
  const path = join(directory, 'callers.yaml');
  const write = (next: string) => {
    writeFileSync(`${path}.new`, next, { mode: 0o600 });
    renameSync(`${path}.new`, path);
  };
  write(text);
  return { directory, path, write };
}

export async function serveCallers(env: Env, callers: Record<string, object>, extraFields: object = {}) {
  const file = createCallersFile(formatCallersFile(callers, extraFields));
  const http = await serveHttp({ ...env, HQ_MCP_CALLERS_FILE: file.path });
  const createClient = (token: string) => createHttpClient(http.url, { authorization: `Bearer ${token}` });
  return { ...http, file, createClient, as: (name: string) => createClient(getCallerToken(name)) };
}

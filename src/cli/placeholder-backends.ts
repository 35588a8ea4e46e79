import type { Environment } from '../settings/environment.js';
import { BACKEND_VARIABLES, type Backend } from '../settings/variables.js';

export const BACKENDS = Object.keys(BACKEND_VARIABLES) as Backend[];

/** Lets the application start when only the tool catalogue is needed. No request is sent to these addresses. */
export const PLACEHOLDER_BACKENDS = {
  SHM_BASE_URL: 'http://127.0.0.1:9',
  SHM_ADMIN_AUTH: 'none:none',
  REMNA_BASE_URL: 'http://127.0.0.1:9',
  REMNA_API_TOKEN: 'none',
  HETZNER_API_BASE: 'http://127.0.0.1:9',
  HETZNER_API_TOKEN: 'none',
};

/** Returns the variables of `backend`, including their `_FILE` forms. */
export function listBackendVariables(backend: Backend): string[] {
  return BACKEND_VARIABLES[backend].flatMap((name) => [name, `${name}_FILE`]);
}

/** Returns the backends that have at least one variable set in `env`, valid or not. */
export function findConfiguredBackends(env: Environment): Backend[] {
  return BACKENDS.filter((backend) => listBackendVariables(backend).some((name) => env[name]?.trim()));
}

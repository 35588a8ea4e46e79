import { closestMatch } from 'leven';
import { isServiceLink } from './service-links.js';
import type { SettingsProblem } from './settings-error.js';
import { SECRET_VARIABLES, variables } from './variables.js';

/** Read outside `Settings`: by the CLI, config/compose.yaml and the chart. */
const EXTERNAL_NAMES: readonly string[] = [
  'HQ_MCP_ENV_FILE',
  'HQ_MCP_APPROVER_TOKEN',
  'HQ_MCP_CONFIG_DIR',
  'HQ_MCP_IMAGE',
  'HQ_MCP_PULL_POLICY',
  'HQ_MCP_CALLERS',
];
const KNOWN_NAMES: readonly string[] = [
  ...Object.keys(variables.shape),
  ...SECRET_VARIABLES.map((name) => `${name}_FILE`),
  ...EXTERNAL_NAMES,
];
const OWN_PREFIX = /^hq[_.-]?mcp[_.-]/i;
/** Other programs share the `HETZNER_` prefix, so only these restrictions are checked, and only for letter case. */
const HETZNER_RESTRICTIONS = /^HETZNER_(READ_ONLY|DENY_TOOLS)$/i;
const SECRET_PREFIX = new RegExp(`^(${[...SECRET_VARIABLES, 'HQ_MCP_APPROVER_TOKEN'].join('|')}).{6,}`, 'i');

/** The known name with the smallest edit distance to `name`, ignoring letter case. */
export function findNearestName(name: string, maxDistance?: number): string | undefined {
  return closestMatch(name.toUpperCase(), KNOWN_NAMES, { maxDistance });
}

/** An ignored typo would leave a restriction at its default, so each unknown name is a problem. */
export function findUnknownVariables(env: Readonly<Record<string, string | undefined>>): SettingsProblem[] {
  return Object.keys(env)
    .filter((name) => env[name] !== undefined && (OWN_PREFIX.test(name) || HETZNER_RESTRICTIONS.test(name)))
    .filter((name) => !KNOWN_NAMES.includes(name) && !isServiceLink(name, env))
    .map((name) => {
      // Without its `=`, a secret becomes part of the name, up to its own base64 padding.
      const variable = name.replace(SECRET_PREFIX, '$1…');
      return {
        variable,
        expected: `unknown variable; remove it, or rename it to ${findNearestName(variable)}`,
      };
    });
}

import { hash } from 'node:crypto';
import { getBotId } from './channel-values.js';
import { type Environment, readSecretFile } from './environment.js';
import { SettingsError, type SettingsProblem } from './settings-error.js';
import { findUnknownVariables } from './variable-names.js';
import {
  BACKEND_VARIABLES,
  type Backend,
  NEVER_EMPTY,
  SECRET_VARIABLES,
  type Variables,
  variables,
} from './variables.js';

const BACKENDS = Object.keys(BACKEND_VARIABLES) as Backend[];

/** The validated variables. `Settings.from` throws a `SettingsError` that names every wrong one. */
export class Settings {
  readonly backends: readonly Backend[];

  private constructor(
    readonly values: Readonly<Variables>,
    /** Where `HQ_MCP_HTTP_TOKENS` came from, if from a file: unlike other secrets, it is read again. */
    readonly httpTokensFile: string | undefined,
  ) {
    this.backends = BACKENDS.filter((backend) => BACKEND_VARIABLES[backend].every((name) => values[name]));
  }

  static parseEnvironment(env: Environment): Settings {
    const rawValues = readRawValues(env);
    const result = variables.safeParse(rawValues);
    const invalid = (result.error?.issues ?? []).map(({ path, message }) => ({
      variable: String(path[0]),
      expected: message,
    }));
    const problems = [
      ...findUnknownVariables(env),
      ...invalid,
      ...findMissingVariables(rawValues),
      ...findSharedBot(result.data),
    ];
    if (!result.success || problems.length > 0) throw new SettingsError(problems);
    return new Settings(result.data, env.HQ_MCP_HTTP_TOKENS_FILE?.trim() || undefined);
  }

  hasBackend(backend: Backend): boolean {
    return this.backends.includes(backend);
  }

  /** What tells one installation of a backend from another. It holds no credential. */
  getInstallationId(backend: string): string {
    const addresses: Record<string, string | undefined> = {
      shm: this.values.SHM_BASE_URL,
      remna: this.values.REMNA_BASE_URL,
      // Every project has the same address, and only its token tells it apart.
      hetzner: `${this.values.HETZNER_API_BASE} ${hash('sha256', this.values.HETZNER_API_TOKEN ?? '').slice(0, 16)}`,
    };
    return addresses[backend] ?? '';
  }

  /** The configured credentials themselves, for redaction to recognise whatever their shape. */
  get secrets(): string[] {
    return SECRET_VARIABLES.flatMap((name) => collectSecrets(this.values[name]));
  }
}

function readRawValues(env: Environment): Record<string, string> {
  const fromFiles = new Map<string, string | undefined>(
    SECRET_VARIABLES.map((name) => [name, readSecretFile(env, name)]),
  );
  const entries = Object.keys(variables.shape).flatMap((name): [string, string][] => {
    const value = fromFiles.get(name) ?? stripQuotes(env[name]);
    return value === undefined || (value === '' && !NEVER_EMPTY.includes(name)) ? [] : [[name, value]];
  });
  return Object.fromEntries(entries);
}

/** `docker run --env-file` passes quotes through, and word processors curl them. */
function stripQuotes(value: string | undefined): string | undefined {
  return value
    ?.trim()
    .replace(/^["'“‘«](.*)["'”’»]$/s, '$1')
    .trim();
}

function findMissingVariables(rawValues: Record<string, string>): SettingsProblem[] {
  const sets: (readonly string[])[] = Object.values(BACKEND_VARIABLES);
  const partialSets = sets.filter((names) => names.some((name) => name in rawValues));
  if (partialSets.length === 0) {
    return [
      {
        variable: sets.map((names) => names.join(' + ')).join(' or '),
        expected: 'expected at least one backend',
      },
    ];
  }
  if ('HQ_MCP_IMAGE_REVISION' in rawValues && rawValues.HQ_MCP_PROFILE?.toLowerCase() === 'bot') {
    partialSets.push(['HQ_MCP_IMAGE_REVISION', 'HQ_MCP_DEPLOYMENT_CONFIG_REVISION']);
  }
  if ('HQ_MCP_SMTP_URL' in rawValues) partialSets.push(['HQ_MCP_SMTP_URL', 'HQ_MCP_SMTP_FROM']);
  if ('HQ_MCP_ALERT_WEBHOOK_URL' in rawValues)
    partialSets.push(['HQ_MCP_ALERT_WEBHOOK_URL', 'HQ_MCP_ALERT_WEBHOOK_SECRET']);
  return partialSets.flatMap((names) => {
    const expected = `missing; expected together with ${names.filter((name) => name in rawValues).join(' and ')}`;
    return names.filter((name) => !(name in rawValues)).map((variable) => ({ variable, expected }));
  });
}

/** Polling the customers' bot would take its updates from SHM. A bot's id stays the same when its token is replaced. */
function findSharedBot(values: Variables | undefined): SettingsProblem[] {
  const { HQ_MCP_OPERATOR_BOT_TOKEN: operatorToken, HQ_MCP_CUSTOMER_BOT_TOKEN: customerToken } = values ?? {};
  if (!operatorToken || !customerToken || getBotId(operatorToken) !== getBotId(customerToken)) return [];
  const expected = 'expected another bot than that of HQ_MCP_CUSTOMER_BOT_TOKEN; create one with @BotFather';
  return [{ variable: 'HQ_MCP_OPERATOR_BOT_TOKEN', expected }];
}

const PUBLIC_PARTS = /^(login|label|host|sslMode|tlsMode|vantage|baseUrl|user-agent|x-forwarded-.*)$/;

function collectSecrets(value: unknown): string[] {
  if (typeof value === 'string') return [value.replace(/^Bearer /, '')];
  if (typeof value !== 'object' || value === null) return [];
  return Object.entries(value).flatMap(([part, inner]) =>
    PUBLIC_PARTS.test(part) ? [] : collectSecrets(inner),
  );
}

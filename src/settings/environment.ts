import { existsSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { legacyHookDecode } from '@exodus/bytes/encoding-lite.js';
import { omitBy, pickBy } from 'es-toolkit';
import { parseEnvFileStrictly } from './env-file.js';
import { PACKAGE_ROOT } from './package-info.js';
import { readImageRevision } from './image-revision.js';
import { isPortLink } from './service-links.js';
import { SettingsError } from './settings-error.js';
import { USER_DIRECTORIES } from './user-directories.js';

export type Environment = Readonly<Record<string, string | undefined>>;

const MAX_FILE_BYTES = 1024 * 1024;
const READABLE_BY_OTHERS_OR_GROUP_WRITABLE = 0o026;

/** The process's variables over those of the settings file. The working directory is never searched. */
export function readEnvironment(processEnv: Environment = process.env): Environment {
  const path = findEnvFilePath(processEnv);
  const fromFile = path === undefined ? {} : parseEnvFileStrictly(path, readText('HQ_MCP_ENV_FILE', path));
  // For a Service named hq-mcp-http, Kubernetes injects HQ_MCP_HTTP_PORT=tcp://…, which is not the setting.
  const inherited = omitBy(processEnv, (value, name) => isPortLink(String(name), value));
  // MCP clients and Compose files pass unset variables as empty ones, which must not hide the file's.
  const nonEmpty = pickBy(inherited, (value) => Boolean(value?.trim()));
  return { ...inherited, ...fromFile, ...nonEmpty, ...readImageRevision() };
}

export function findEnvFilePath(processEnv: Environment): string | undefined {
  const candidates = [join(PACKAGE_ROOT, '.env'), join(USER_DIRECTORIES.config, '.env')];
  return processEnv.HQ_MCP_ENV_FILE?.trim() || candidates.find((path) => existsSync(path));
}

/** The content of the file that `<variable>_FILE` names, if it names one. */
export function readSecretFile(env: Environment, variable: string): string | undefined {
  const fileVariable = `${variable}_FILE`;
  const path = env[fileVariable]?.trim();
  if (!path) return undefined;
  if (env[variable]?.trim())
    throw SettingsError.createForVariable(fileVariable, `set either this or ${variable}, not both`);

  const secret = readText(fileVariable, path).trim();
  if (process.platform !== 'win32' && statSync(path).mode & READABLE_BY_OTHERS_OR_GROUP_WRITABLE) {
    throw SettingsError.createForVariable(
      fileVariable,
      'expected a file that others cannot read and its group cannot write (chmod 600)',
    );
  }
  if (!secret) throw SettingsError.createForVariable(fileVariable, 'expected a file that is not empty');
  return secret;
}

export function readText(variable: string, path: string): string {
  try {
    const stats = statSync(path);
    if (stats.isFile() && stats.size <= MAX_FILE_BYTES) return legacyHookDecode(readFileSync(path));
  } catch (error) {
    throw SettingsError.createForVariable(
      variable,
      `expected a readable file (${(error as NodeJS.ErrnoException).code})`,
    );
  }
  throw SettingsError.createForVariable(variable, 'expected a regular file of at most 1 MiB');
}

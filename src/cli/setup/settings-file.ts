import { existsSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { legacyHookDecode } from '@exodus/bytes/encoding-lite.js';
import { isEqual, pickBy } from 'es-toolkit';
import { parseEnvFile, parseEnvFileStrictly } from '../../settings/env-file.js';
import { type Environment, findEnvFilePath } from '../../settings/environment.js';
import { PACKAGE_ROOT } from '../../settings/package-info.js';
import { USER_DIRECTORIES } from '../../settings/user-directories.js';
import { ignoreErrorCode, writePrivateFile } from '../../common/private-files.js';
import { CommandError } from '../command-error.js';

/** `undefined` removes a variable. */
export type VariableChanges = Record<string, string | undefined>;

const UNQUOTED_VALUE = /^[\w@%+=:,./-]*$/;

/** Returns the path of the settings file that the server reads. */
export function resolveSettingsPath(env: Environment): string {
  return resolve(findEnvFilePath(env) ?? getDefaultSettingsPath(PACKAGE_ROOT));
}

/** An installed package has no sources, and an upgrade would delete a file stored inside it. */
export function getDefaultSettingsPath(packageRoot: string): string {
  return join(existsSync(join(packageRoot, 'src/main.ts')) ? packageRoot : USER_DIRECTORIES.config, '.env');
}

/** The format has no escapes, so this returns the first quoting that parses back to `value`, or undefined. */
export function quoteValue(value: string): string | undefined {
  if (UNQUOTED_VALUE.test(value)) return value;
  const candidates = value.endsWith('\\') ? [value] : [`'${value}'`, `"${value}"`, `\`${value}\``, value];
  return candidates.find((candidate) => isEqual(parseEnvFile(`A=${candidate}\n`), { A: value }));
}

/** Uses the `Basic <base64>` form, which the server decodes, if quoting or trimming could change `password`. */
export function encodeShmAuth(login: string, password: string): string {
  const plain = `${login}:${password}`;
  return /['"`“‘«\\\p{Cc}\p{Zl}\p{Zp}]|\s$/u.test(plain)
    ? `Basic ${Buffer.from(plain).toString('base64')}`
    : plain;
}

export class SettingsFile {
  readonly values: Environment;

  private constructor(
    readonly path: string,
    private readonly text: string | undefined,
  ) {
    this.values = parseEnvFileStrictly(path, text ?? '');
  }

  static async loadFile(path: string): Promise<SettingsFile> {
    const bytes = await ignoreErrorCode('ENOENT', readFile(path)).catch(
      createFileErrorHandler(`Cannot read ${path}`),
    );
    return new SettingsFile(path, bytes && legacyHookDecode(bytes));
  }

  /** Returns the path of the backup, which is made only if an existing file changes. */
  async saveChanges(changes: VariableChanges): Promise<string | undefined> {
    const text = applyChanges(this.text ?? '', changes);
    const timestamp = Temporal.Now.plainDateTimeISO()
      .toString({ smallestUnit: 'second' })
      .replace(/[-:]/g, '')
      .replace('T', '-');
    const backupPath = this.text && text !== this.text ? `${this.path}.${timestamp}.bak` : undefined;
    const onWriteError = createFileErrorHandler(`Cannot write ${this.path}`);
    if (backupPath) await writePrivateFile(backupPath, this.text ?? '').catch(onWriteError);
    await writePrivateFile(this.path, text).catch(onWriteError);
    return backupPath;
  }
}

/** Edits only the lines of the changed variables, so that comments and order are preserved. */
export function applyChanges(text: string, changes: VariableChanges): string {
  const before = parseEnvFile(text);
  const expected = pickBy({ ...before, ...changes }, (value) => value !== undefined);
  const inPlace = Object.entries(changes)
    .filter(([name, value]) => before[name] !== value)
    .reduce((content, [name, value]) => withVariable(content, name, value), text);
  // Replacing one line is not enough for a value that spanned several.
  const rewritten = Object.entries(expected).reduce(
    (content, [name, value]) => withVariable(content, name, value),
    '',
  );
  const result = [inPlace, rewritten].find((candidate) => isEqual(parseEnvFile(candidate), expected));
  if (result === undefined)
    throw new CommandError(
      `The new values of ${Object.keys(changes).join(', ')} would not parse back unchanged; nothing was saved.`,
    );
  return result;
}

function withVariable(text: string, name: string, value: string | undefined): string {
  const line = value === undefined ? '' : `${name}=${quoteValue(value) ?? ''}\n`;
  const assignmentPattern = new RegExp(`^[ \\t]*(export[ \\t]+)?${name}[ \\t]*[=:].*\\r?\\n?`, 'gm');
  if (text.search(assignmentPattern) >= 0) return text.replace(assignmentPattern, () => line);
  return line && text && !text.endsWith('\n') ? `${text}\n${line}` : text + line;
}

function createFileErrorHandler(message: string): (error: NodeJS.ErrnoException) => never {
  return ({ code }) => {
    throw new CommandError(`${message} (${code}). Set HQ_MCP_ENV_FILE to use another path.`);
  };
}

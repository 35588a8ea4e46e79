import { get } from 'es-toolkit/compat';
import picomatch from 'picomatch';
import { parseDocument } from 'yaml';
import * as z from 'zod';
import { isPrivateHost } from '../../settings/backend-url.js';
import { SettingsError } from '../../settings/settings-error.js';
import { matching, createTextSchema } from '../../settings/value-types.js';
import { checkProfile, permissionsSchema, type Permissions } from './permissions.js';

export const CALLERS_FILE_VARIABLE = 'HQ_MCP_CALLERS_FILE';

const NAME_PATTERN = /^[\p{L}\p{N}_.@-]{1,64}$/u;
const nonEmptyText = z.string().trim().min(1, 'expected a non-empty string');

const sha256 = createTextSchema(
  'the 64 hex digits that `hq-mcp token` prints as token_sha256, never the token',
  (text) => /^(?:sha256:)?([0-9a-f]{64})$/.exec(text.trim().toLowerCase())?.[1],
);

/** Not normalised, because a token's `iss` claim must match it exactly. */
const trustedUrl = createTextSchema('an https address, or http on a private network', (text) => {
  const url = /^\S+$/.test(text) ? URL.parse(text) : null;
  return url?.protocol === 'https:' || (url?.protocol === 'http:' && isPrivateHost(url.hostname))
    ? text
    : undefined;
});

function toListSchema<T>(item: z.ZodType<T, string>): z.ZodType<T[]> {
  return z.preprocess((value) => (typeof value === 'string' ? [value] : value), z.array(item).min(1));
}

const callerEntry = permissionsSchema
  .extend({
    name: matching(NAME_PATTERN, 'up to 64 letters, digits, dots, dashes, underscores or @, without spaces'),
    token_sha256: toListSchema(sha256),
  })
  .superRefine(checkProfile);

const oidc = z.strictObject({
  issuer: trustedUrl,
  audience: toListSchema(nonEmptyText),
  jwks_uri: trustedUrl,
  scopes: toListSchema(matching(/^[!#-[\]-~]+$/, 'a scope, without spaces or quotes')).optional(),
  console: z
    .strictObject({ client_id: nonEmptyText, client_secret_file: nonEmptyText.optional() })
    .optional(),
  groups_claim: nonEmptyText.default('groups'),
  groups: z.array(permissionsSchema.extend({ name: nonEmptyText }).superRefine(checkProfile)),
});

const callersFile = z
  .strictObject({ callers: z.array(callerEntry).optional(), oidc: oidc.optional() })
  .refine((file) => file.callers ?? file.oidc, 'expected `callers` or `oidc`');

export type CallersFile = z.output<typeof callersFile>;
export type OidcConfig = z.output<typeof oidc>;

interface Problem {
  path: PropertyKey[];
  message: string;
}

/** Parses YAML or JSON. Errors give the path and never the value, which may be a pasted token. */
export function parseCallersFile(text: string, toolNames: string[]): CallersFile {
  const rawValue = parseYaml(text);
  const { data, error } = callersFile.safeParse(rawValue, { error: describeIssue });
  const problems: Problem[] = data
    ? [...findDuplicates(data), ...findUnmatchedPatterns(data, toolNames)]
    : error.issues;
  if (data && problems.length === 0) return data;
  throw new SettingsError(
    problems.map(({ path, message }) => ({
      variable: CALLERS_FILE_VARIABLE,
      expected: `${formatPath(rawValue, path)}: ${message}`,
    })),
  );
}

function parseYaml(text: string): unknown {
  // The parser does not treat a lone CR as a line break, so a comment that ends in one would include the next line.
  const lines = text.replace(/\r\n?/g, '\n');
  // Text copied from a web page has no-break spaces, which YAML accepts neither as indentation nor as separators.
  const source = lines.replaceAll('\u00a0', ' ');
  // The failsafe schema reads every scalar as a string, so a hash is never a number, nor the group `no` a boolean.
  const document = parseDocument(source, { schema: 'failsafe', merge: true, logLevel: 'error' });
  const [error] = document.errors;
  if (error)
    throw SettingsError.createForVariable(
      CALLERS_FILE_VARIABLE,
      `line ${error.linePos?.[0].line}: expected YAML or JSON (${error.code})`,
    );
  try {
    return document.toJS();
  } catch {
    throw SettingsError.createForVariable(
      CALLERS_FILE_VARIABLE,
      'expected quotes around a pattern that starts with *, or an anchor for each alias',
    );
  }
}

function describeIssue(issue: z.core.$ZodRawIssue): string | undefined {
  if (issue.code !== 'invalid_type') return undefined;
  if (issue.input === undefined) return 'missing';
  const kinds: Record<string, string> = { array: 'a list', object: 'a mapping' };
  return `expected ${kinds[issue.expected] ?? 'a scalar'}`;
}

/** Formats `path` as in `callers[1] (anna).mode`. */
function formatPath(rawValue: unknown, path: PropertyKey[]): string {
  const segments = path.map((segment, depth) => {
    if (typeof segment !== 'number') return `.${String(segment)}`;
    const name: unknown = get(rawValue, [...path.slice(0, depth + 1), 'name']);
    return `[${segment}]${typeof name === 'string' && NAME_PATTERN.test(name) ? ` (${name})` : ''}`;
  });
  return segments.join('').slice(1) || 'the file';
}

function listEntries(
  file: CallersFile,
): { path: PropertyKey[]; entry: Permissions & { name: string; token_sha256?: string[] } }[] {
  return [
    ...(file.callers ?? []).map((entry, index) => ({ path: ['callers', index], entry })),
    ...(file.oidc?.groups ?? []).map((entry, index) => ({ path: ['oidc', 'groups', index], entry })),
  ];
}

function findDuplicates(file: CallersFile): Problem[] {
  const seen = new Set<string>();
  return listEntries(file).flatMap(({ path, entry }) =>
    (['name', 'token_sha256'] as const).flatMap((key) =>
      [entry[key] ?? []].flat().flatMap((value) => {
        const identity = `${String(path[0])} ${key} ${value}`;
        if (seen.has(identity)) return [{ path: [...path, key], message: 'expected only once in the file' }];
        seen.add(identity);
        return [];
      }),
    ),
  );
}

/** A mistyped pattern would leave a tool enabled that the operator meant to deny. */
function findUnmatchedPatterns(file: CallersFile, toolNames: string[]): Problem[] {
  return listEntries(file).flatMap(({ path, entry }) =>
    (['allow_tools', 'deny_tools'] as const).flatMap((key) =>
      (entry[key] ?? [])
        .map((pattern, index) => ({ index, matches: picomatch(pattern, { nocase: true }) }))
        .filter(({ matches }) => !toolNames.some((tool) => matches(tool)))
        .map(({ index }) => ({
          path: [...path, key, index],
          message: 'expected a pattern that matches a tool',
        })),
    ),
  );
}

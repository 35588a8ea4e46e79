import { isEqual, isPlainObject, pickBy } from 'es-toolkit';
import { computeHash } from '../../common/hash.js';
import type { ChangedDocument } from '../../plan/index.js';

/** The vault item kind of secrets that Hetzner returns only once. */
export const ONE_TIME_SECRET_KIND = 'shown-once';

const ONE_TIME_SECRET_FIELDS = ['root_password', 'password', 'wss_url'];
const SECRET_FIELDS = new Set([...ONE_TIME_SECRET_FIELDS, 'tsig_key', 'private_key', 'user_data']);

export function pickOneTimeSecrets(response: Record<string, unknown>): object {
  return pickBy(
    response,
    (value, field) => ONE_TIME_SECRET_FIELDS.includes(field) && typeof value === 'string',
  );
}

/** Replaces the value of every secret field in `response` with a marker. */
export function redactSecretFields<T>(response: T): T {
  return replaceFields(response, (field) =>
    SECRET_FIELDS.has(field) ? [field, '<redacted>'] : undefined,
  ) as T;
}

/** Replaces the secrets of `body` with hashes, for a plan. A zone file is hashed too, since its TXT records can hold tokens. */
export function hashSecretFields<T>(body: T): T {
  return replaceFields(body, (field, value) =>
    SECRET_FIELDS.has(field) || field === 'zonefile' ? [`${field}_sha256`, computeHash(value)] : undefined,
  ) as T;
}

/** The values that `hashSecretFields` hides, for the approver. Scripts and zone files are shown line by line. */
export function listHashedDocuments(body: Record<string, unknown>): ChangedDocument[] {
  return Object.entries(body)
    .filter(([field, value]) => !isEqual(hashSecretFields({ [field]: value }), { [field]: value }))
    .map(([name, value]) => ({
      name,
      before: null,
      after: name === 'user_data' || name === 'zonefile' ? value : { [name]: value },
    }));
}

type Replacer = (field: string, value: string) => [string, string] | undefined;

/** Skips `labels`: their keys are user-defined, and an undo writes their values back. */
function replaceFields(value: unknown, replace: Replacer): unknown {
  if (Array.isArray(value)) return value.map((item) => replaceFields(item, replace));
  if (!isPlainObject(value)) return value;
  return Object.fromEntries(
    Object.entries(value).map(
      ([field, inner]) =>
        (typeof inner === 'string' ? replace(field, inner) : undefined) ?? [
          field,
          field === 'labels' ? inner : replaceFields(inner, replace),
        ],
    ),
  );
}

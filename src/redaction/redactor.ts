import { LRUCache } from 'lru-cache';
import { classifyField, classifyPath, type FieldClass, maskLink } from './field-rules.js';
import { PERSONAL_PATTERNS } from './personal-patterns.js';
import { REDACTED, SECRET_PATTERNS, redactPatterns } from './secret-patterns.js';
import { stripInvisible } from './visible-text.js';

/** The classes of data that a recipient may see. Secrets are masked for everyone. */
export interface Audience {
  personal: boolean;
  internal: boolean;
  /** The replacement for a masked field. */
  marker: string;
}

export interface RedactionCounts {
  forbiddenKeys: number;
  scrubbedStrings: number;
}

export const OPERATOR: Audience = { personal: true, internal: true, marker: REDACTED };

const MAX_DEPTH = 32;
/** A shorter credential could be an ordinary word, and scrubbing it would show where it stands. */
const MIN_KNOWN_SECRET_LENGTH = 8;
/** Words, codes and dates: most strings of a result, and they match no pattern. */
const PLAIN_TEXT = /^(?:[\w -]{0,20}|\d{4}-\d\d-\d\dT[\d:.]{8,12}(?:Z|[+-]\d\d:\d\d))$/;
const SECRET_AND_PERSONAL_PATTERNS = [...SECRET_PATTERNS, ...PERSONAL_PATTERNS];

export class Redactor {
  private readonly knownSecrets: string[];
  /** The same few hundred names make up nearly every result. `shown` is set where it is the same for everyone. */
  private readonly fields = new LRUCache<string, { kind: FieldClass; shown?: string }>({
    max: 5000,
    memoMethod: (name) => ({
      kind: classifyField(name),
      shown: /^[a-z_]+$/i.test(name) ? this.redactText(name) : undefined,
    }),
  });

  constructor(knownSecrets: readonly string[] = []) {
    this.knownSecrets = knownSecrets.filter((secret) => secret.length >= MIN_KNOWN_SECRET_LENGTH);
  }

  redactText(original: string, audience: Audience = OPERATOR): string {
    let text = stripInvisible(original);
    for (const secret of this.knownSecrets) text = text.replaceAll(secret, REDACTED);
    if (PLAIN_TEXT.test(text)) return text;
    return redactPatterns(text, audience.personal ? SECRET_PATTERNS : SECRET_AND_PERSONAL_PATTERNS).text;
  }

  /** A masked copy as plain JSON data. Keys stay, so that the reader knows what was there. */
  redactValue(
    root: unknown,
    audience: Audience = OPERATOR,
    counts: RedactionCounts = { forbiddenKeys: 0, scrubbedStrings: 0 },
  ): unknown {
    const visitValue = (value: unknown, depth: number): unknown => {
      if (typeof value === 'string') {
        const text = this.redactText(value, audience);
        if (text !== value) counts.scrubbedStrings++;
        return text;
      }
      if (typeof value !== 'object' || value === null) return value;
      if (depth >= MAX_DEPTH) return '<depth-limit>';
      if (Array.isArray(value)) return value.map((item) => visitValue(item, depth + 1));
      if ('toJSON' in value && typeof value.toJSON === 'function')
        return visitValue(value.toJSON(), depth + 1);

      const fields: [string, unknown][] = [];
      for (const [name, inner] of Object.entries(value)) {
        if (inner === undefined) continue;
        const { shown, kind } = this.fields.memo(name);
        const mask = getMask(isDiffValue(name, value) ? classifyPath(value.path) : kind, inner, audience);
        if (mask !== undefined) counts.forbiddenKeys++;
        fields.push([shown ?? this.redactText(name, audience), mask ?? visitValue(inner, depth + 1)]);
      }
      return Object.fromEntries(fields);
    };
    return visitValue(root, 0);
  }
}

/** In a diff row, `from` and `to` hold the field that `path` names. */
function isDiffValue(name: string, holder: object): holder is { path: string } {
  return (name === 'from' || name === 'to') && 'path' in holder && typeof holder.path === 'string';
}

function getMask(field: FieldClass, value: unknown, audience: Audience): string | undefined {
  // Null and booleans hide nothing, and masking them would turn "none" into "something".
  if (field === 'plain' || value === null || typeof value === 'boolean') return undefined;
  if (field === 'link')
    return audience.personal && typeof value === 'string' ? maskLink(value) : audience.marker;
  return field !== 'secret' && audience[field] ? undefined : audience.marker;
}

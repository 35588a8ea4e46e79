import {
  OPAQUE_RUN,
  REDACTED,
  SECRET_PATTERNS,
  type SensitivePattern,
} from '../../../redaction/secret-patterns.js';

export interface Span {
  start: number;
  end: number;
}

/** Hand-written documents also hold passwords that do not look random, and Xray's UUID credentials. */
export const DOCUMENT_PATTERNS: readonly SensitivePattern[] = [
  ...SECRET_PATTERNS,
  OPAQUE_RUN,
  ...[
    /((?:passw(?:or)?d|pwd|psk|secret|token|api.?key)["']?(?: {0,4}(?:=>?|:) {0,4}["']|=|: ))[\w!#%*+@^~-]{4,}(?=["'\s&;,]|$)/gi,
    /((?:passw(?:or)?d|pwd|psk|secret|token|api.?key)["']? {0,4}(?:=>?|:) {0,4}["'])(?![${])[^\s"']{4,200}(?=["'])/gi,
    /(\b(?:uu)?id["']? ?[:=] ?["']?)[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}/gi,
    /^([\w.-]{1,64}:)[^\s/@]+(?=@)/g,
  ].map((pattern): SensitivePattern => ({
    name: 'credential',
    pattern,
    replace: (_match, lead) => lead + REDACTED,
  })),
];

const URL_PARTS = /^[a-z][\w+.-]*:\/\/(?:(?<userinfo>[^\s/?#\\]+)@)?[^\s/?#\\]*[/?#\\]?(?<rest>.+)?$/dis;

/** The parts of `text` that `patterns` would redact. They may overlap. */
export function findSecretSpans(text: string, patterns: readonly SensitivePattern[]): Span[] {
  return patterns.flatMap((rule) =>
    [...text.matchAll(rule.pattern)].flatMap(({ 0: match, 1: first = '', 2: second = '', index }) => {
      const replacement = rule.replace(match, first, second);
      if (replacement === match) return [];
      // A key is masked line by line, so that a command between its lines stays visible.
      if (rule.name === 'private_key') return findMatchSpans(match, /[\w+/=]{16,}|[\w+/]+=+/g, index);
      // `?`, `#` and `\` end a URL's authority: what precedes them is its real host, and no password.
      if (rule.name === 'url_credentials' && /[?#\\]/.test(match)) return [];
      const [lead = '', ...rest] = replacement.split(/<redacted[^>]*>/);
      const end = index + match.length - (rest.at(-1)?.length ?? 0);
      return excludeOrigin(text, { start: index + lead.length, end });
    }),
  );
}

/** Splits a span that holds a URL around its scheme and host, which are never masked. */
export function excludeOrigin(text: string, span: Span): Span[] {
  const groups = URL_PARTS.exec(text.slice(span.start, span.end))?.indices?.groups;
  if (!groups) return [span];
  return [groups.userinfo, groups.rest]
    .filter((range) => range !== undefined)
    .map(([start, end]) => ({ start: span.start + start, end: span.start + end }));
}

export function findMatchSpans(text: string, pattern: RegExp, offset = 0): Span[] {
  return [...text.matchAll(pattern)].map(({ 0: match, index }) => ({
    start: offset + index,
    end: offset + index + match.length,
  }));
}

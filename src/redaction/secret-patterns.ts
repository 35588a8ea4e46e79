/**
 * Recognises sensitive values by their format. Each pattern consumes the run that it inspects and
 * leaves the decision to `replace`, which keeps scanning linear on any input.
 */
export interface SensitivePattern {
  name: string;
  pattern: RegExp;
  /** The replacement, or the match itself when it turns out to be harmless. */
  replace(match: string, ...groups: string[]): string;
}

export const REDACTED = '<redacted>';

const PLACEHOLDER = /^(<|xxx|\*\*\*|your[-_]|changeme|example|placeholder|\/|\$\d$)|\{\{|\$\{/i;

function isRandomLooking(value: string): boolean {
  return (/[a-z]/.test(value) && /[A-Z]/.test(value) && /\d/.test(value)) || /[0-9a-f]{32}/i.test(value);
}

function maskAssigned(match: string, prefix: string, value: string): string {
  const isUuid = /^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$/i.test(value);
  return (isUuid || isRandomLooking(value)) && !PLACEHOLDER.test(value)
    ? `${prefix}<redacted:secret-value>`
    : match;
}

export const SECRET_PATTERNS: readonly SensitivePattern[] = [
  {
    name: 'private_key',
    pattern: /-----BEGIN [A-Z ]{0,20}PRIVATE KEY-----[\w+/=\s\\]{32}[\w+/=\s\\]*/g,
    replace: () => '<redacted:private-key>',
  },
  {
    name: 'jwt',
    pattern: /eyJ[\w.-]*/g,
    replace: (match) => {
      const parts = match.split('.', 3);
      return parts.length === 3 && parts.every((part) => part.length >= 10) ? '<redacted:jwt>' : match;
    },
  },
  {
    name: 'telegram_bot',
    pattern: /bot\d{5,16}:[\w-]+|(?<!\d)\d{5,16}:[\w-]{30}[\w-]*/g,
    replace: () => '<redacted:bot-token>',
  },
  {
    name: 'proxy_link',
    pattern: /\b(?:vless|vmess|trojan|ss|hy2|hysteria2):\/\/[\w%+/=-][^\s"'`<>]*/gi,
    replace: () => '<redacted:proxy-link>',
  },
  {
    name: 'url_credentials',
    pattern: /(:\/\/[^\s/:@"]*:)([^\s/"]+)@/g,
    replace: (match, prefix, password) =>
      PLACEHOLDER.test(password) ? match : `${prefix}<redacted:url-credentials>@`,
  },
  {
    name: 'subscription_link',
    pattern:
      /(https?:\/\/(?:sub[\w.-]{0,200}(?::\d{1,5})?\/|[^\s"'/]{1,200}\/(?:api\/)?sub(?:scription)?\/))([\w-]{8}[\w-]*)/gi,
    replace: (match, prefix, id) => (/^[a-z-]+$/.test(id) ? match : `${prefix}${REDACTED}`),
  },
  {
    name: 'named_assignment',
    pattern:
      /((?:token|secret|key|passw|pwd|auth|cookie|session.?id|(?:short|vless).?uuid)[\w.-]{0,40}\\?["']?[ \t]{0,16}(?:=>|==?|:)[ \t]{0,16}\\?["']?(?:(?:Bearer|Basic) )?)([^\s"'`,;&()\\]{12}[^\s"'`,;&()\\]*)/gi,
    replace: maskAssigned,
  },
  {
    name: 'named_assignment',
    pattern: /((?:Bearer|Basic) )([\w.~+/=-]{16}[\w.~+/=-]*)/g,
    replace: maskAssigned,
  },
];

/** For template text only: in ordinary results it would also mask hashes. */
export const OPAQUE_RUN: SensitivePattern = {
  name: 'opaque_run',
  pattern: /[\w+=]{32}[\w+=]*/g,
  replace: (match) => (isRandomLooking(match) ? '<redacted:opaque>' : match),
};

export interface RedactedText {
  text: string;
  /** The pattern name of each redacted value. */
  found: string[];
}

export function redactPatterns(
  original: string,
  patterns: readonly SensitivePattern[] = SECRET_PATTERNS,
): RedactedText {
  const found: string[] = [];
  let text = original;
  for (const rule of patterns) {
    text = text.replace(rule.pattern, (match: string, ...groups: string[]) => {
      const replacement = rule.replace(match, ...groups);
      if (replacement !== match) found.push(rule.name);
      return replacement;
    });
  }
  return { text, found };
}

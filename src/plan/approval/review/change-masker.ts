import { escapeRegExp, isPlainObject } from 'es-toolkit';
import { classifyPath } from '../../../redaction/field-rules.js';
import { SECRET_PATTERNS } from '../../../redaction/secret-patterns.js';
import { escapeInvisible } from '../../../redaction/visible-text.js';
import { containsCodeOrAddress, decodeActiveContent } from './active-content.js';
import {
  DOCUMENT_PATTERNS,
  excludeOrigin,
  findMatchSpans,
  findSecretSpans,
  type Span,
} from './secret-spans.js';

type Side = 'before' | 'after';

const MIN_KNOWN_SECRET_LENGTH = 8;
const SECRET_NAME = /(^|[._-])(pass|pwd|psk|salt|headers)(\.|$)/i;
const ID_NAME = /(^|\.)(uu)?id$/i;
const UUID = /^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/i;

/**
 * Masks the secrets of one change for its approver. Each distinct secret gets a number, so a changed or moved one
 * shows, with no hash to guess against. A value that the change introduces is masked only if it can be neither
 * code nor an address. Mask every `before` value first.
 */
export class ChangeMasker {
  private readonly secrets = new Map<string, { number: number; side: Side }>();
  private readonly existingSecrets = new Set<string>();
  private readonly knownSecrets: string[];

  /** `source` is `document` for hand-written content, which is searched more eagerly than a plan's own fields. */
  constructor(
    knownSecrets: readonly string[],
    private readonly source: 'document' | 'field',
  ) {
    this.knownSecrets = knownSecrets.filter(({ length }) => length >= MIN_KNOWN_SECRET_LENGTH);
  }

  /** A masked and escaped copy of the JSON `value` that is stored under the dotted `path`. */
  maskValue(value: unknown, side: Side, path = ''): unknown {
    if (Array.isArray(value)) return value.map((item) => this.maskValue(item, side, path));
    if (isPlainObject(value)) {
      // A mapper's operation names the field that receives its value.
      const valueName = typeof value.to === 'string' ? value.to : 'value';
      return Object.fromEntries(
        Object.entries(value).map(([name, inner]) => [
          this.maskText(name, side),
          this.maskValue(inner, side, `${path}.${name === 'value' ? valueName : name}`),
        ]),
      );
    }
    if (typeof value !== 'string' && typeof value !== 'number') return value;
    const isSecret = this.isSecretField(path, String(value));
    return typeof value === 'number' && !isSecret ? value : this.maskText(String(value), side, isSecret);
  }

  listWarnings(): string[] {
    const numbers = [...this.secrets.values()]
      .filter(({ side }) => side === 'after')
      .map(({ number }) => number);
    if (numbers.length === 0) return [];
    return [
      `The change introduces masked content (${this.label} ${numbers.join(', ')}). Reject it if the text around a mask decodes it, runs it or connects to it.`,
    ];
  }

  private get label(): string {
    return this.source === 'document' ? 'secret' : 'secret field';
  }

  private isSecretField(path: string, value: string): boolean {
    if (['secret', 'link'].includes(classifyPath(path))) return true;
    return this.source === 'document' && (SECRET_NAME.test(path) || (ID_NAME.test(path) && UUID.test(value)));
  }

  private maskText(text: string, side: Side, isSecret = false): string {
    const candidates = [
      ...(isSecret && text ? excludeOrigin(text, { start: 0, end: text.length }) : []),
      ...findSecretSpans(text, this.source === 'document' ? DOCUMENT_PATTERNS : SECRET_PATTERNS),
    ];
    if (side === 'before')
      for (const { start, end } of candidates) this.existingSecrets.add(text.slice(start, end));
    const spans = [
      ...candidates.filter((span) => this.isMaskable(text, span)),
      ...this.knownSecrets.flatMap((secret) => findMatchSpans(text, new RegExp(escapeRegExp(secret), 'g'))),
    ].sort((a, b) => a.start - b.start || b.end - a.end);

    let [output, index] = ['', 0];
    for (const { start, end } of spans) {
      if (end <= index) continue;
      output += escapeInvisible(text.slice(index, start));
      output += this.createMarker(text.slice(Math.max(start, index), end), side);
      index = end;
    }
    return output + escapeInvisible(text.slice(index));
  }

  private isMaskable(text: string, { start, end }: Span): boolean {
    const value = text.slice(start, end);
    if (this.existingSecrets.has(value)) return true;
    const isHostLabel = /^\.\p{L}/u.test(text.slice(end, end + 2));
    return !isHostLabel && !containsCodeOrAddress(value);
  }

  private createMarker(value: string, side: Side): string {
    const decoded = side === 'after' && !this.secrets.has(value) && decodeActiveContent(value);
    if (decoded) return `⟦${decoded.encoding} of ${JSON.stringify(this.maskText(decoded.text, side))}⟧`;
    const secret = this.secrets.get(value) ?? { number: this.secrets.size + 1, side };
    this.secrets.set(value, secret);
    const note = containsCodeOrAddress(value) ? ', may hold code or an address' : '';
    return `⟦${this.label} ${secret.number}, ${value.length} characters${note}⟧`;
  }
}

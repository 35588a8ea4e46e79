import { Injectable } from '@nestjs/common';
import { cloneDeepWith } from 'es-toolkit';
import { Redactor } from '../../redaction/redactor.js';
import {
  OPAQUE_RUN,
  REDACTED,
  type RedactedText,
  redactPatterns,
  SECRET_PATTERNS,
} from '../../redaction/secret-patterns.js';
import { createExcerpt, stripInvisible } from '../../redaction/visible-text.js';

const PATTERNS = [...SECRET_PATTERNS, OPAQUE_RUN];
/** Short names for a password. In ordinary results they would mask too much. */
const SHORT_SECRET_NAMES = /(^|[_-])(pass|pwd|psk|salt)$/i;

/** Masks operator-written text, where a secret can appear at any position and under any key. */
@Injectable()
export class OperatorTextScrubber {
  constructor(private readonly redactor: Redactor) {}

  /** Call before truncating: a partial secret no longer matches its pattern. */
  scrubText(original: string): RedactedText {
    const { text, found } = redactPatterns(stripInvisible(original), PATTERNS);
    const redacted = this.redactor.redactText(text);
    return { text: redacted, found: redacted === text ? found : [...found, 'own_credential'] };
  }

  /** Undefined for an empty `comment`. */
  excerptComment(comment: string | null | undefined): string | undefined {
    return comment ? createExcerpt(this.scrubText(comment).text) : undefined;
  }

  maskJson(json: unknown): unknown {
    const scrubbed: unknown = cloneDeepWith(json, (value: unknown, name) => {
      if (value !== null && SHORT_SECRET_NAMES.test(String(name))) return REDACTED;
      // A version ends in a commit hash.
      return typeof value === 'string' && name !== 'version' ? this.scrubText(value).text : undefined;
    });
    return this.redactor.redactValue(scrubbed);
  }
}

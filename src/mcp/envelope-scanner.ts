import { attempt, isPlainObject } from 'es-toolkit';

const MAX_ENVELOPE_BYTES = 4096;
const [QUOTE, BACKSLASH] = Buffer.from('"\\');
const OPENING_BRACKETS = new Set(Buffer.from('{['));
const CLOSING_BRACKETS = new Set(Buffer.from('}]'));

/** Extracts the top-level members of a JSON-RPC message in constant memory. Clients put `id` before or after `params`. */
export class EnvelopeScanner {
  private readonly bytes: number[] = [];
  private depth = 0;
  private isInString = false;
  private isEscaped = false;

  scanChunk(chunk: Buffer): void {
    for (const byte of chunk) {
      if (this.bytes.length > MAX_ENVELOPE_BYTES) return;
      const previousDepth = this.depth;
      if (this.isEscaped) this.isEscaped = false;
      else if (byte === QUOTE) this.isInString = !this.isInString;
      else if (this.isInString) this.isEscaped = byte === BACKSLASH;
      else if (OPENING_BRACKETS.has(byte)) this.depth++;
      else if (CLOSING_BRACKETS.has(byte)) this.depth--;
      if (Math.min(previousDepth, this.depth) <= 1) this.bytes.push(byte);
    }
  }

  /** Nested objects and arrays are empty. Undefined unless the message is a JSON object with a short envelope. */
  parseEnvelope(): Record<string, unknown> | undefined {
    const [, envelope] = attempt((): unknown => JSON.parse(Buffer.from(this.bytes).toString()));
    return isPlainObject(envelope) ? envelope : undefined;
  }
}

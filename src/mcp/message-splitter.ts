import { Transform, type TransformCallback } from 'node:stream';
import { Logger } from '@nestjs/common';
import { attempt, isPlainObject } from 'es-toolkit';
import { EnvelopeScanner } from './envelope-scanner.js';
import { createMalformedMessageResponse } from './malformed-message.js';
import { INVALID_REQUEST } from './protocol-error.js';

/** Including the newline. Both SDKs close the connection above this size. */
const MAX_MESSAGE_BYTES = 10 * 1024 * 1024;

/** Emits each newline-delimited message as one buffer. An oversized or malformed request gets an error response instead. */
export class MessageSplitter extends Transform {
  private chunks: Buffer[] = [];
  private byteCount = 0;
  private scanner: EnvelopeScanner | undefined;

  constructor(private readonly output: NodeJS.WritableStream) {
    super({ readableObjectMode: true, readableHighWaterMark: 1 });
  }

  override _transform(chunk: Buffer, _encoding: BufferEncoding, callback: TransformCallback): void {
    for (let start = 0; start < chunk.length;) {
      const newlineIndex = chunk.indexOf('\n', start);
      const end = newlineIndex < 0 ? chunk.length : newlineIndex + 1;
      this.appendChunk(chunk.subarray(start, end));
      if (newlineIndex >= 0) this.finishMessage();
      start = end;
    }
    callback();
  }

  private appendChunk(chunk: Buffer): void {
    this.chunks.push(chunk);
    this.byteCount += chunk.length;
    if (this.byteCount <= MAX_MESSAGE_BYTES) return;
    this.scanner ??= new EnvelopeScanner();
    for (const discarded of this.chunks.splice(0)) this.scanner.scanChunk(discarded);
  }

  private finishMessage(): void {
    if (this.scanner) this.rejectMessage(this.scanner.parseEnvelope());
    else this.emitMessage(Buffer.concat(this.chunks));
    this.chunks = [];
    this.byteCount = 0;
    this.scanner = undefined;
  }

  /** The SDKs drop a malformed request without a response, so its client would wait until it times out. */
  private emitMessage(bytes: Buffer): void {
    const [, message] = attempt((): unknown => JSON.parse(bytes.toString()));
    const isRequest = isPlainObject(message) && 'id' in message && 'method' in message;
    const errorResponse = isRequest && createMalformedMessageResponse(message);
    if (errorResponse) this.output.write(`${JSON.stringify(errorResponse)}\n`);
    else this.push(bytes);
  }

  private rejectMessage(envelope: Record<string, unknown> | undefined): void {
    const message = `The message has ${this.byteCount} bytes, and the maximum is ${MAX_MESSAGE_BYTES}`;
    Logger.warn(message);
    // JSON-RPC forbids responding to a notification or to a response.
    if (envelope && !('id' in envelope && 'method' in envelope)) return;
    const id = typeof envelope?.id === 'string' || typeof envelope?.id === 'number' ? envelope.id : null;
    this.output.write(
      `${JSON.stringify({ jsonrpc: '2.0', id, error: { code: INVALID_REQUEST, message } })}\n`,
    );
  }
}

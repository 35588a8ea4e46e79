import { connect, type Socket } from 'node:net';
import { addAbortSignal, Duplex } from 'node:stream';

export class ByteLimitError extends Error {}

/**
 * A socket that limits the bytes received. Both drivers buffer a whole row before they emit it, so only the
 * socket can stop an oversized value. It does not extend `Socket`, since TLS would then bypass the count.
 */
export class MeteredSocket extends Duplex {
  readonly host: string;
  private readonly socket: Socket;
  private readonly failure: Promise<never>;

  constructor(
    { hostname, port }: URL,
    private remainingBytes: number,
    signal: AbortSignal,
  ) {
    // As in a `Socket`: the drivers detect a disconnection by `close`, which a half-open stream never emits.
    super({ allowHalfOpen: false });
    this.failure = new Promise((_, reject) => this.on('error', reject));
    this.failure.catch(() => undefined);
    this.host = hostname.replace(/^\[|\]$/g, '');
    this.socket = connect({ host: this.host, port: Number(port), noDelay: true })
      .on('connect', () => this.emit('connect'))
      .on('data', (chunk: Buffer) => this.handleChunk(chunk))
      .on('end', () => this.push(null))
      .on('error', (error) => this.destroy(error));
    addAbortSignal(signal, this);
  }

  /** Awaits `operation`. If the socket fails, throws the socket's error instead of the driver's. */
  async runUntilClosed<T>(operation: Promise<T>): Promise<T> {
    try {
      return await Promise.race([operation, this.failure]);
    } catch (error) {
      throw this.errored ?? error;
    }
  }

  /** pg calls these two on its stream; the constructor has already done both. */
  connect(): void {}
  setNoDelay(): void {}

  override _read(): void {}

  override _write(chunk: Buffer, _: BufferEncoding, done: (error?: Error | null) => void): void {
    this.socket.write(chunk, done);
  }

  override _final(done: () => void): void {
    // The callback receives an error if the peer has already closed, which must not replace the last message.
    this.socket.end(() => done());
  }

  override _destroy(error: Error | null, done: (error: Error | null) => void): void {
    this.socket.destroy();
    done(error);
  }

  private handleChunk(chunk: Buffer): void {
    this.remainingBytes -= chunk.length;
    if (this.remainingBytes < 0) this.destroy(new ByteLimitError());
    else this.push(chunk);
  }
}

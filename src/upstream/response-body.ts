import { pipeline, type Readable } from 'node:stream';
import { createGunzip } from 'node:zlib';
import { noop } from 'es-toolkit';
import PQueue from 'p-queue';
import type { Dispatcher } from 'undici';

const MIB = 1024 * 1024;
const MAX_RESPONSE_BYTES = 64 * MIB;
const LARGE_RESPONSE_BYTES = 4 * MIB;

/** Shared by all systems. A large response waits here under backpressure, which bounds the total memory. */
const largeResponses = new PQueue({ concurrency: 2 });

export class ResponseTooLargeError extends Error {
  constructor() {
    super(`the response body exceeds ${MAX_RESPONSE_BYTES / MIB} MiB`);
  }
}

/** Reads and decompresses a response body. The size limits apply to the decompressed bytes. */
export async function readResponseText(
  { headers, body }: Pick<Dispatcher.ResponseData, 'headers' | 'body'>,
  signal: AbortSignal,
): Promise<string> {
  // The iterator rethrows a stream error, but none is attached while the response waits in the queue.
  body.on('error', noop);
  const stream: Readable =
    headers['content-encoding'] === 'gzip' ? pipeline(body, createGunzip(), noop) : body;
  const chunks: Buffer[] = [];
  let byteCount = 0;
  const readToEnd = async (maxBytes: number): Promise<boolean> => {
    for await (const chunk of stream.iterator({ destroyOnReturn: false }) as AsyncIterable<Buffer>) {
      chunks.push(chunk);
      byteCount += chunk.length;
      if (byteCount > maxBytes) return false;
    }
    return true;
  };

  try {
    const isComplete =
      !(Number(headers['content-length']) > MAX_RESPONSE_BYTES) &&
      ((await readToEnd(LARGE_RESPONSE_BYTES)) ||
        (await largeResponses.add(() => readToEnd(MAX_RESPONSE_BYTES), { signal })));
    if (!isComplete) throw new ResponseTooLargeError();
    return new TextDecoder().decode(Buffer.concat(chunks, byteCount));
  } finally {
    stream.destroy();
  }
}

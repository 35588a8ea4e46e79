import { once } from 'node:events';
import type { Readable } from 'node:stream';
import { StdioServerTransport } from '@modelcontextprotocol/sdk/server/stdio.js';
import { Injectable, type OnApplicationShutdown } from '@nestjs/common';
import { attempt } from 'es-toolkit';
import type { Caller } from '../toolkit/caller.js';
import { LegacyServerFactory } from './legacy-server.factory.js';
import { MessageSplitter } from './message-splitter.js';
import { ModernProtocolLoader } from './modern-protocol.loader.js';

@Injectable()
export class StdioServer implements OnApplicationShutdown {
  private connection: { close(): Promise<void> } | undefined;
  private isServing = false;

  constructor(
    private readonly legacyServers: LegacyServerFactory,
    private readonly modernLoader: ModernProtocolLoader,
  ) {}

  /** Resolves when the client closes stdin. */
  async serveUntilEnd(caller: Caller): Promise<void> {
    this.isServing = true;
    const messages = new MessageSplitter(process.stdout);
    process.stdin.on('error', (error) => messages.destroy(error)).pipe(messages);
    const ended = once(messages, 'end');
    const modern = await this.modernLoader.findHandler(
      await Promise.race([readFirstMessage(messages), ended]),
    );
    if (modern) {
      this.connection = modern.serveStdio(caller, messages);
    } else {
      const server = this.legacyServers.createServer(caller);
      this.connection = server;
      await server.connect(new StdioServerTransport(messages));
    }
    messages.resume();
    await ended;
  }

  /** Runs after the writes in progress have finished, so that their responses are still sent. */
  async onApplicationShutdown(): Promise<void> {
    await this.connection?.close();
    if (this.isServing) process.stdin.unpipe().pause();
  }
}

/** Parses the first message, which identifies the client's revision, and unshifts it onto `messages` for the SDK. */
function readFirstMessage(messages: Readable): Promise<unknown> {
  return new Promise((resolve) => {
    messages.once('data', (message: Buffer) => {
      messages.pause().unshift(message);
      resolve(attempt((): unknown => JSON.parse(message.toString()))[1]);
    });
  });
}

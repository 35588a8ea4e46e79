import { setMaxListeners } from 'node:events';
import { Injectable, Logger, type OnModuleDestroy } from '@nestjs/common';
import { DiscoveryService } from '@nestjs/core';
import { clamp } from 'es-toolkit';
import { type BackgroundTaskHandler, BackgroundTaskMetadata } from './background-task.decorator.js';
import { waitUnlessAborted } from './wait-unless-aborted.js';

export type ProcessKind = 'http' | 'worker' | 'stdio';

const MIN_RESTART_DELAY_MS = 250;
const MAX_RESTART_DELAY_MS = 60_000;

/** Runs the providers that declare `@BackgroundTask`. Nothing runs until an entry point calls `startTasks`. */
@Injectable()
export class BackgroundTasks implements OnModuleDestroy {
  private readonly logger = new Logger(BackgroundTasks.name);
  private readonly shutdown = new AbortController();
  private readonly running = new Map<string, Promise<void>>();

  constructor(private readonly discovery: DiscoveryService) {
    setMaxListeners(0, this.shutdown.signal);
  }

  startTasks(processKind: ProcessKind): void {
    for (const provider of this.discovery.getProviders({ metadataKey: BackgroundTaskMetadata.KEY })) {
      const spec = this.discovery.getMetadataByDecorator(BackgroundTaskMetadata, provider);
      if (!spec || this.running.has(spec.name) || (processKind === 'stdio' && !spec.runsUnderStdio)) continue;
      this.running.set(spec.name, this.superviseTask(spec.name, provider.instance as BackgroundTaskHandler));
    }
  }

  /** Aborts every task and resolves when all have returned. */
  async stopTasks(): Promise<void> {
    this.shutdown.abort();
    await Promise.all(this.running.values());
  }

  /** The first of Nest's shutdown hooks, so that the store is still open. */
  onModuleDestroy(): Promise<void> {
    return this.stopTasks();
  }

  private async superviseTask(name: string, task: BackgroundTaskHandler): Promise<void> {
    const { signal } = this.shutdown;
    for (let delayMs = 0; !signal.aborted; await waitUnlessAborted(delayMs, signal)) {
      const startedAt = performance.now();
      try {
        return await task.runInBackground(signal);
      } catch (error) {
        if (signal.aborted) return;
        const wasStable = performance.now() - startedAt > MAX_RESTART_DELAY_MS;
        delayMs = clamp(wasStable ? 0 : 2 * delayMs, MIN_RESTART_DELAY_MS, MAX_RESTART_DELAY_MS);
        this.logger.error({ msg: 'task failed', task: name, error: String(error), restart_in_ms: delayMs });
      }
    }
  }
}

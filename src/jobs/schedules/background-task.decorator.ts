import { applyDecorators, Injectable, type Type } from '@nestjs/common';
import { DiscoveryService } from '@nestjs/core';

export interface BackgroundTaskSpec {
  name: string;
  /** `hq-mcp http` and `hq-mcp worker` run every task; `hq-mcp stdio` runs only those that set this. */
  runsUnderStdio?: boolean;
}

export interface BackgroundTaskHandler {
  /**
   * Runs until `signal` aborts, or returns at once if the settings turn the task off. It is called again after it
   * throws. Shutdown awaits it, so it must return soon after the abort.
   */
  runInBackground(signal: AbortSignal): Promise<void>;
}

export const BackgroundTaskMetadata = DiscoveryService.createDecorator<BackgroundTaskSpec>();

/** Makes a provider a task that `BackgroundTasks` runs in every long-lived process. */
export function BackgroundTask(spec: BackgroundTaskSpec): (target: Type<BackgroundTaskHandler>) => void {
  return applyDecorators(Injectable(), BackgroundTaskMetadata(spec));
}

import { HOUR_MS } from '../../../common/time.js';
import {
  BackgroundTask,
  type BackgroundTaskHandler,
} from '../../../jobs/schedules/background-task.decorator.js';
import { waitUnlessAborted } from '../../../jobs/schedules/wait-unless-aborted.js';
import { DownloadRepository } from './download.repository.js';
import { ExportDirectory } from './export-directory.js';

/** Deletes expired exports even when no new one is made. */
@BackgroundTask({ name: 'export-purge', runsUnderStdio: true })
export class ExportPurgeTask implements BackgroundTaskHandler {
  constructor(
    private readonly directory: ExportDirectory,
    private readonly downloads: DownloadRepository,
  ) {}

  /** The store is purged only after the first interval, so that start-up does not open it. */
  async runInBackground(signal: AbortSignal): Promise<void> {
    for (;;) {
      await this.directory.purgeExpiredFiles();
      await waitUnlessAborted(HOUR_MS, signal);
      if (signal.aborted) return;
      await this.downloads.purgeExpiredFiles();
    }
  }
}

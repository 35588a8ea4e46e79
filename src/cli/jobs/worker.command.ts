import { Logger } from '@nestjs/common';
import { canRunJobs } from '../../jobs/running/job-workers.js';
import { BackgroundTasks } from '../../jobs/schedules/background-tasks.js';
import { createApplicationContext } from '../application-context.js';
import { CallersModule } from '../callers.module.js';
import { limitServerHeapGrowth } from '../heap.js';
import { type LaunchOptions, waitForStopSignal, withSettings } from '../launch.js';

const KEEP_ALIVE_MS = 3_600_000;

export function runWorker(options: LaunchOptions): Promise<void> {
  return withSettings(options, async (settings) => {
    const stopSignal = waitForStopSignal();
    const app = await createApplicationContext(settings, CallersModule);
    limitServerHeapGrowth();
    if (!canRunJobs(settings))
      Logger.warn(
        'This worker runs schedules but no job, which needs HQ_MCP_MODE=rw and HQ_MCP_PROFILE=human',
      );
    // A signal listener does not keep the process alive, and every task may be turned off.
    using _keepAlive = setInterval(() => undefined, KEEP_ALIVE_MS);
    app.get(BackgroundTasks).startTasks('worker');
    Logger.log(
      `hq-mcp worker ready: mode=${settings.values.HQ_MCP_MODE} backends=${settings.backends.join(',')}`,
    );
    await stopSignal;
    await app.close();
  });
}

import { Logger } from '@nestjs/common';
import { BackgroundTasks } from '../jobs/schedules/background-tasks.js';
import { McpModule } from '../mcp/mcp.module.js';
import { StdioServer } from '../mcp/stdio-server.js';
import { createProcessCaller } from '../toolkit/caller.js';
import { ToolExecutor } from '../toolkit/tool-executor.js';
import { ToolListing } from '../toolkit/tool-listing.js';
import { createApplicationContext } from './application-context.js';
import { limitServerHeapGrowth } from './heap.js';
import { type LaunchOptions, waitForStopSignal, withSettings } from './launch.js';

export function serveStdio(options: LaunchOptions): Promise<void> {
  return withSettings(options, async (settings) => {
    // Any process may receive a button's press, and must then know the approver and the plan's author.
    const callerModules = settings.values.HQ_MCP_OPERATOR_BOT_TOKEN
      ? [(await import('./callers.module.js')).CallersModule]
      : [];
    const app = await createApplicationContext(settings, McpModule, ...callerModules);
    limitServerHeapGrowth();
    const caller = createProcessCaller(settings, 'stdio');
    Logger.log(
      `hq-mcp stdio ready: mode=${caller.mode} profile=${caller.profile} tools=${app.get(ToolListing).listTools(caller).length}`,
    );

    const tasks = app.get(BackgroundTasks);
    tasks.startTasks('stdio');

    // A script that pipes requests in closes stdin at once, and still expects the responses.
    await Promise.race([
      app
        .get(StdioServer)
        .serveUntilEnd(caller)
        .then(() => app.get(ToolExecutor).waitUntilIdle()),
      waitForStopSignal(),
    ]);
    await tasks.stopTasks();
    await app.close();
  });
}

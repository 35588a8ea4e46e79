import { once } from 'node:events';
import { NestFactory } from '@nestjs/core';
import { BackgroundTask } from '../../src/jobs/schedules/background-task.decorator.js';
import { BackgroundTasks } from '../../src/jobs/schedules/background-tasks.js';
import { Scheduler } from '../../src/jobs/schedules/scheduler.js';
import { SchedulesModule } from '../../src/jobs/schedules/schedules.module.js';
import { Settings } from '../../src/settings/settings.js';
import { SettingsModule } from '../../src/settings/settings.module.js';
import { StoreModule } from '../../src/store/store.module.js';
import { createStateDirectory, describeEachDatabase, UNUSED_BACKEND } from '../store/storage.js';
import { type Env, registerCleanup } from '../support/hq.js';
import { waitUntil } from '../support/wait-until.js';

const HOURLY = { name: 'example', intervalMs: 3_600_000 };

async function openProcess(env: Env, providers: any[] = []) {
  const settings = SettingsModule.forRoot(Settings.parseEnvironment({ ...UNUSED_BACKEND, ...env }));
  const root = { module: class Root {}, imports: [settings, StoreModule, SchedulesModule], providers };
  return registerCleanup(await NestFactory.createApplicationContext(root, { logger: false }));
}

afterEach(() => jest.restoreAllMocks());

describeEachDatabase('the scheduler', (createStore) => {
  let schedulers: Scheduler[];
  let now: number;
  const countRuns = async (work = async () => {}) =>
    (await Promise.all(schedulers.map((scheduler) => scheduler.runIfDue(HOURLY, work)))).filter(Boolean)
      .length;

  beforeEach(async () => {
    const env = await createStore();
    schedulers = [(await openProcess(env)).get(Scheduler), (await openProcess(env)).get(Scheduler)];
    now = Date.now();
    jest.spyOn(Date, 'now').mockImplementation(() => now);
  });

  it('runs once per interval across processes, and earlier on request or after a failure', async () => {
    expect([await countRuns(), await countRuns()]).toEqual([1, 0]);
    now += HOURLY.intervalMs - 1;
    expect(await countRuns()).toBe(0);
    now += 1;
    expect([await countRuns(() => Promise.reject(new Error('example'))), await countRuns()]).toEqual([1, 0]);
    now += 60_000;
    expect(await countRuns()).toBe(1);
    await schedulers[1]!.requestRun(HOURLY.name);
    expect(await countRuns()).toBe(0);
    now += 5000;
    expect(await countRuns()).toBe(1);
    now += 60_000;
    expect(await countRuns()).toBe(0);
  });

  it('starts no run while one that outlasts the interval is in progress', async () => {
    let overlappingRunCount;
    await schedulers[0]!.runIfDue(HOURLY, async () => {
      now += 2 * HOURLY.intervalMs;
      overlappingRunCount = await countRuns();
    });
    expect([overlappingRunCount, await countRuns()]).toEqual([0, 1]);
  });
});

describe('background tasks', () => {
  function declareTask(name: string, events: string[], runsUnderStdio = false, failureCount = 0) {
    @BackgroundTask({ name, runsUnderStdio })
    class ExampleTask {
      async runInBackground(signal: AbortSignal) {
        if (failureCount-- > 0) throw new Error('example');
        events.push(`${name} started`);
        await once(signal, 'abort');
        await new Promise(setImmediate);
        events.push(`${name} stopped`);
      }
    }
    return ExampleTask;
  }

  it.each([
    ['stdio', ['any started']],
    ['http', ['server started', 'any started']],
  ] as const)('starts the tasks of a %s process, and none before', async (processKind, expected) => {
    const events: string[] = [];
    const tasks = [declareTask('server', events), declareTask('any', events, true)];
    const app = await openProcess(createStateDirectory(), tasks);
    expect(events).toEqual([]);
    app.get(BackgroundTasks).startTasks(processKind);
    expect(events).toEqual(expected);
  });

  it('restarts a task that failed, and awaits it at shutdown', async () => {
    const events: string[] = [];
    const app = await openProcess(createStateDirectory(), [declareTask('flaky', events, false, 1)]);
    app.get(BackgroundTasks).startTasks('worker');
    await waitUntil(() => events.length > 0);
    await app.close();
    expect(events).toEqual(['flaky started', 'flaky stopped']);
  });
});

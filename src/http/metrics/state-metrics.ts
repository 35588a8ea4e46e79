import { Injectable } from '@nestjs/common';
import { Counter, Registry } from 'prom-client';
import { CallerDirectory } from '../auth/caller-directory.js';
import { DependencyHealth } from '../health/dependency-health.js';
import { registerGauge } from './register-gauge.js';

/** What is looked up when somebody asks, and not counted as it happens. */
@Injectable()
export class StateMetrics {
  constructor(registry: Registry, dependencies: DependencyHealth, directory: CallerDirectory) {
    registerGauge(
      registry,
      'hq_mcp_backend_up',
      'Whether a backend answers our credentials.',
      ['system'],
      async (gauge) => {
        for (const [system, { up }] of await dependencies.getBackendStatuses())
          gauge.set({ system }, Number(up));
      },
    );
    registerGauge(registry, 'hq_mcp_store_up', 'Whether plans and attempts can be kept.', [], async (gauge) =>
      gauge.set(Number((await dependencies.getStoreStatus()).up)),
    );
    registerGauge(
      registry,
      'hq_mcp_open_plans',
      'Plans that wait for a person, or are ready to confirm.',
      ['state'],
      async (gauge) => {
        const { plans = {} } = await dependencies.getStoreStatus();
        for (const [state, count] of Object.entries<number>(plans)) gauge.set({ state }, count);
      },
    );
    registerGauge(
      registry,
      'hq_mcp_unclosed_attempts',
      'Writes with no known outcome, those in flight included.',
      [],
      async (gauge) => {
        const { unclosed } = await dependencies.getStoreStatus();
        // Unknown is not zero, so the series goes while the store cannot be read.
        if (unclosed === undefined) gauge.remove();
        else gauge.set(unclosed);
      },
    );
    registerGauge(
      registry,
      'hq_mcp_callers_file_valid',
      'Whether the file is valid. At 0, all of its tokens are rejected.',
      ['variable'],
      (gauge) => {
        for (const { variable, problem } of directory.files) gauge.set({ variable }, Number(!problem));
      },
    );
    registry.registerMetric(
      new Counter({
        name: 'hq_mcp_authentications_total',
        help: 'Requests, by whether they stood for a caller.',
        labelNames: ['result'],
        registers: [],
        collect(): void {
          this.reset();
          for (const [result, count] of Object.entries(directory.authenticationCounts))
            this.inc({ result }, count);
        },
      }),
    );
  }
}

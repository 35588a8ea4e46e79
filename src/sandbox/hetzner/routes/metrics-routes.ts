import { mapValues, range } from 'es-toolkit';
import * as z from 'zod';
import { createInvalidFieldError } from '../hetzner-error.js';
import type { HetznerState } from '../hetzner-state.js';
import type { HetznerRouter } from '../http/hetzner-router.js';
import { createRepeatedParameter } from '../http/request-fields.js';
import { formatApiTime } from '../project/records.js';

const DEFAULT_SAMPLES = 200;
const MAX_SAMPLES = 500;

const TYPICAL_LEVELS = {
  cpu: { cpu: 30 },
  disk: {
    'disk.0.iops.read': 2,
    'disk.0.iops.write': 12,
    'disk.0.bandwidth.read': 40_000,
    'disk.0.bandwidth.write': 250_000,
  },
  network: {
    'network.0.pps.in': 4000,
    'network.0.pps.out': 4200,
    'network.0.bandwidth.in': 3_000_000,
    'network.0.bandwidth.out': 3_200_000,
  },
};

const epochSeconds = z.iso
  .datetime({ offset: true })
  .transform((time) => Math.floor(Date.parse(time) / 1000));
const metricTypes = createRepeatedParameter(z.string())
  .transform((types) => types.flatMap((type) => type.split(',')))
  .pipe(z.array(z.enum(['cpu', 'disk', 'network'])).min(1));
const metricsQuery = z.object({
  type: metricTypes,
  start: epochSeconds,
  end: epochSeconds,
  step: z.coerce.number().positive().optional(),
});

export function registerMetricsRoutes(router: HetznerRouter, state: HetznerState): void {
  router.registerRoute('get', '/servers/:id/metrics', ({ params, query }) => {
    const server = state.servers.requireRow(params.id);
    const { type, start, end, step: requestedStep } = metricsQuery.parse(query);
    const span = end - start;
    if (span <= 0) throw createInvalidFieldError('end', 'end must be after start');

    const step = Math.ceil(Math.max(requestedStep ?? span / DEFAULT_SAMPLES, span / MAX_SAMPLES));
    const computeLoadFactor = (time: number): number =>
      server.status === 'running' ? 1 + Math.sin(time / 600) / 4 : 0;
    const levels = Object.fromEntries(type.flatMap((name) => Object.entries<number>(TYPICAL_LEVELS[name])));
    const time_series = mapValues(levels, (level) => ({
      values: range(start, end, step).map((time) => [time, (level * computeLoadFactor(time)).toFixed(3)]),
    }));
    return {
      metrics: { start: formatApiTime(start * 1000), end: formatApiTime(end * 1000), step, time_series },
    };
  });
}

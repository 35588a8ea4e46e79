import { Gauge, type Registry } from 'prom-client';

/** Registers a gauge whose series are replaced at each scrape by those that `collectValues` sets. */
export function registerGauge(
  registry: Registry,
  name: string,
  help: string,
  labelNames: string[],
  collectValues: (gauge: Gauge) => void | Promise<void>,
): void {
  const gauge: Gauge = new Gauge({
    name,
    help,
    labelNames,
    registers: [],
    collect: () => {
      gauge.reset();
      return collectValues(gauge);
    },
  });
  registry.registerMetric(gauge);
}

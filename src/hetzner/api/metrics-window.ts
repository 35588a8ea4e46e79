import { mapValues, uniq } from 'es-toolkit';
import * as z from 'zod';
import type { OutputBudget, ReadContext } from '../../toolkit/index.js';

const METRICS = z.looseObject({
  time_series: z.record(z.string(), z.looseObject({ values: z.array(z.tuple([z.number(), z.unknown()])) })),
});

/** Drops the oldest samples of every series until `response` fits the budget, which would drop the newest. */
export function keepNewestSamples(
  response: Record<string, unknown>,
  budget: OutputBudget,
  context: ReadContext,
): Record<string, unknown> {
  const metrics = METRICS.safeParse(response.metrics).data;
  if (!metrics) return response;
  const timestamps = uniq(
    Object.values(metrics.time_series).flatMap(({ values }) => values.map(([timestamp]) => timestamp)),
  ).toSorted((a, b) => b - a);
  return budget.renderLargestPrefix(context, timestamps, (kept, renderContext) => {
    const oldest = kept.at(-1);
    if (oldest === undefined || kept.length === timestamps.length) return response;
    renderContext.addWarning(
      'output_truncated',
      `Only the newest ${kept.length} of ${timestamps.length} samples fit. Raise step to cover the whole period.`,
    );
    const time_series = mapValues(metrics.time_series, (series) => ({
      ...series,
      values: series.values.filter(([timestamp]) => timestamp >= oldest),
    }));
    return {
      ...response,
      metrics: { ...metrics, start: new Date(oldest * 1000).toISOString(), time_series },
    };
  });
}

import * as z from 'zod';

/** Worst first. `blocked`: an inside probe failed, and another probe succeeded. `unreachable`: every probe failed. */
export const REACHABILITY_STATES = ['blocked', 'unreachable', 'unknown', 'reachable'] as const;

export const REACHABILITY = z.lazy(() =>
  z.object({
    state: z.enum(REACHABILITY_STATES),
    probes: z.array(
      z.object({
        target: z.string(),
        from: z.string(),
        vantage: z.enum(['inside', 'outside']),
        reached: z.boolean().nullable().describe('Null when the exporter gave no result'),
      }),
    ),
  }),
);

export const ONLINE_COMPARISON = z.lazy(() =>
  z.object({
    state: z.enum(['dropped', 'normal', 'undetermined']),
    expected: z.number().nullable(),
    basis: z.enum(['same_hour', 'recent_hours', 'traffic_share']).nullable(),
  }),
);

export type Reachability = z.infer<typeof REACHABILITY>;
export type OnlineComparison = z.infer<typeof ONLINE_COMPARISON>;

import * as z from 'zod';

export const startedJobSchema = z.object({ jobId: z.string() });

/** Geochecks and connection lookups share one job id space, and each route returns the results of both. */
export const jobStateSchema = z.object({
  isCompleted: z.boolean(),
  isFailed: z.boolean(),
  progress: z.object({ total: z.number() }).optional(),
  result: z.unknown().nonoptional(),
});

export type JobState = z.infer<typeof jobStateSchema>;

import type { Route } from '../../upstream/route.js';
import type { JobState } from './job.schema.js';
import type { RemnaClient } from './remna.client.js';

/**
 * The panel loads a job before it reads the job's state, so one that completes in between is reported as completed
 * with a null result. A second read returns the result.
 */
export async function readJobState(
  remna: RemnaClient,
  route: Route<JobState>,
  jobId: string,
): Promise<JobState> {
  const request = { params: { jobId }, fresh: true };
  const state = await remna.call(route, request);
  return state.isCompleted && state.result === null ? remna.call(route, request) : state;
}

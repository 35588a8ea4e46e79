import { Injectable } from '@nestjs/common';
import { delay } from 'es-toolkit';
import * as z from 'zod';
import { CallScope } from '../../upstream/call-scope.js';
import type { Route } from '../../upstream/route.js';
import { mapNotFoundToNull } from '../../upstream/upstream-error.js';
import { readJobState } from './job-state.js';
import { type JobState, jobStateSchema, startedJobSchema } from './job.schema.js';
import { definePanelRoute } from './panel-route.js';
import { RemnaClient } from './remna.client.js';
import { timestampSchema } from './timestamp.schema.js';

const INITIAL_POLL_INTERVAL_MS = 50;
const MAX_POLL_INTERVAL_MS = 1000;
const JOB_TIMEOUT_MS = 15_000;

const addressesSchema = z.array(z.object({ ip: z.string(), lastSeen: timestampSchema }));
const userConnectionsSchema = z.object({
  success: z.boolean(),
  userId: z.number(),
  nodes: z.array(
    z.object({ nodeUuid: z.string(), nodeName: z.string(), countryCode: z.string(), ips: addressesSchema }),
  ),
});
const nodeConnectionsSchema = z.object({
  success: z.boolean(),
  nodeUuid: z.string(),
  users: z.array(z.object({ userId: z.number(), ips: addressesSchema })),
});

interface JobRoutes {
  start: Route<z.infer<typeof startedJobSchema>>;
  poll: Route<JobState>;
}

const BY_USER: JobRoutes = {
  start: definePanelRoute('POST /api/connections/by-user/{id}', startedJobSchema, 'reads'),
  poll: definePanelRoute('GET /api/connections/by-user/{jobId}', jobStateSchema),
};
const BY_NODE: JobRoutes = {
  start: definePanelRoute('POST /api/connections/by-node/{id}', startedJobSchema, 'reads'),
  poll: definePanelRoute('GET /api/connections/by-node/{jobId}', jobStateSchema),
};

export type ConnectionAddress = z.infer<typeof addressesSchema>[number];
export type JobProblem = 'unfinished' | 'failed' | 'mismatched';

export const JOB_SUMMARY = z.lazy(() =>
  z.object({
    id: z.string(),
    completed: z.boolean(),
    failed: z.boolean(),
    attempts: z.number(),
    waitedMs: z.number(),
  }),
);

export interface JobOutcome<Result> {
  job: z.infer<typeof JOB_SUMMARY>;
  /** Set only for a job that targets a user. */
  polledNodeCount: number | undefined;
  /** Exactly one of these two is set. */
  result?: Result;
  problem?: JobProblem;
}

export type UserConnectionsOutcome = JobOutcome<z.infer<typeof userConnectionsSchema>>;
export type NodeConnectionsOutcome = JobOutcome<z.infer<typeof nodeConnectionsSchema>>;

/** Starts and polls the panel's jobs that list connections. Returns null for an unknown user or node. */
@Injectable()
export class ConnectionRepository {
  constructor(private readonly remna: RemnaClient) {}

  pollUserConnections(id: number): Promise<UserConnectionsOutcome | null> {
    return this.runJob(
      BY_USER,
      id,
      userConnectionsSchema.refine(({ userId }) => userId === id),
    );
  }

  pollNodeConnections(uuid: string): Promise<NodeConnectionsOutcome | null> {
    return this.runJob(
      BY_NODE,
      uuid,
      nodeConnectionsSchema.refine(({ nodeUuid }) => nodeUuid === uuid),
    );
  }

  /** All job types share one id space, so a result counts only if it matches `resultSchema`. */
  private async runJob<Result extends { success: boolean }>(
    { start, poll }: JobRoutes,
    id: number | string,
    resultSchema: z.ZodType<Result>,
  ): Promise<JobOutcome<Result> | null> {
    const startedJob = await mapNotFoundToNull(this.remna.call(start, { params: { id } }));
    if (!startedJob) return null;
    const { state, ...pollStats } = await this.waitForJob(poll, startedJob.jobId);
    const { data } = resultSchema.safeParse(state.result);
    // A node that cannot be reached still completes its job.
    const failed = state.isFailed || data?.success === false;
    const outcome = {
      job: { id: startedJob.jobId, completed: state.isCompleted, failed, ...pollStats },
      polledNodeCount: state.progress?.total,
    };
    if (failed) return { ...outcome, problem: 'failed' };
    if (!state.isCompleted) return { ...outcome, problem: 'unfinished' };
    return data ? { ...outcome, result: data } : { ...outcome, problem: 'mismatched' };
  }

  private async waitForJob(
    poll: JobRoutes['poll'],
    jobId: string,
  ): Promise<{ state: JobState; attempts: number; waitedMs: number }> {
    const timeoutMs = Math.min(JOB_TIMEOUT_MS, CallScope.getCurrent().remainingMs / 2);
    const startedAt = Date.now();
    for (let attempts = 1; ; attempts++) {
      await delay(Math.min(INITIAL_POLL_INTERVAL_MS * 2 ** (attempts - 1), MAX_POLL_INTERVAL_MS));
      const state = await readJobState(this.remna, poll, jobId);
      const waitedMs = Date.now() - startedAt;
      if (state.isCompleted || state.isFailed || waitedMs >= timeoutMs) return { state, attempts, waitedMs };
    }
  }
}

import { Injectable } from '@nestjs/common';
import * as z from 'zod';
import { mapNotFoundToNull } from '../../upstream/upstream-error.js';
import { readJobState } from './job-state.js';
import { type JobState, jobStateSchema, startedJobSchema } from './job.schema.js';
import { definePanelRoute } from './panel-route.js';
import { RemnaClient } from './remna.client.js';

export const geocheckResultSchema = z.object({
  success: z.boolean(),
  nodeUuid: z.string(),
  rawReport: z.record(z.string(), z.unknown()).nullable(),
  message: z.string().nullable(),
});

const START_JOB = definePanelRoute('POST /api/connections/geocheck/{nodeUuid}', startedJobSchema, 'reads');
const GET_JOB = definePanelRoute('GET /api/connections/geocheck/{jobId}', jobStateSchema);

/** The local address or network interface from which the node runs the check. */
export interface GeocheckSource {
  ip?: string;
  interface?: string;
}

/** Jobs in which a node looks up its own public location and connectivity. */
@Injectable()
export class GeocheckRepository {
  constructor(private readonly remna: RemnaClient) {}

  /** Returns the job id, or null if `nodeUuid` does not exist. */
  async startJob(nodeUuid: string, source: GeocheckSource): Promise<string | null> {
    return (
      (await mapNotFoundToNull(this.remna.call(START_JOB, { params: { nodeUuid }, body: source })))?.jobId ??
      null
    );
  }

  /** Null if `jobId` has expired or never existed. */
  findJob(jobId: string): Promise<JobState | null> {
    return mapNotFoundToNull(readJobState(this.remna, GET_JOB, jobId));
  }
}

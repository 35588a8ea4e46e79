import { Injectable } from '@nestjs/common';
import { isPlainObject, mapValues, pick } from 'es-toolkit';
import * as z from 'zod';
import { createExcerpt } from '../../../redaction/visible-text.js';
import { NEXT_CALLS, type NextCall, type ReadContext, ToolError } from '../../../toolkit/index.js';
import {
  GeocheckRepository,
  geocheckResultSchema,
  type GeocheckSource,
} from '../../api/geocheck.repository.js';
import type { JobState } from '../../api/job.schema.js';

export const GEOCHECK = z.lazy(() =>
  z.object({
    status: z.enum(['pending', 'completed', 'failed', 'unavailable']),
    job_id: z.string(),
    node_uuid: z.string().nullable(),
    isCompleted: z.boolean().nullable(),
    isFailed: z.boolean().nullable(),
    success: z.boolean().nullable(),
    report: z.record(z.string(), z.unknown()).nullable().describe("The node's report, by section"),
    next_call: NEXT_CALLS.unwrap().element.nullable(),
    next: NEXT_CALLS.optional(),
    error: z.string().nullable().optional(),
  }),
);

export type Geocheck = z.infer<typeof GEOCHECK>;

const REPORT_SECTIONS = [
  'schema',
  'tool',
  'timestamp',
  'duration_ms',
  'identity',
  'findings',
  'consensus',
  'connectivity',
  'connectivity_checks',
];
const MAX_LIST_LENGTH = 20;
const EMPTY_RESULT = {
  node_uuid: null,
  isCompleted: null,
  isFailed: null,
  success: null,
  report: null,
  next_call: null,
};

@Injectable()
export class GeocheckService {
  constructor(private readonly geochecks: GeocheckRepository) {}

  async startCheck(context: ReadContext, nodeUuid: string, source: GeocheckSource): Promise<Geocheck> {
    const jobId = await this.geochecks.startJob(nodeUuid, source);
    if (jobId === null) throw new ToolError('not_found', `There is no such node: node_uuid=${nodeUuid}`);
    return {
      status: 'pending',
      job_id: jobId,
      ...EMPTY_RESULT,
      node_uuid: nodeUuid,
      ...describePendingJob(context, jobId),
    };
  }

  async readResult(context: ReadContext, jobId: string): Promise<Geocheck> {
    const job = await this.geochecks.findJob(jobId);
    if (!job)
      context.addWarning(
        'geocheck_unavailable',
        `job_id=${jobId} does not exist or has expired. Start a new check.`,
      );
    const outcome = job && { ...pick(job, ['isCompleted', 'isFailed']), ...describeJob(context, job, jobId) };
    return { status: 'unavailable', job_id: jobId, ...EMPTY_RESULT, ...outcome };
  }
}

function describePendingJob(context: ReadContext, jobId: string): Partial<Geocheck> {
  context.addWarning('geocheck_pending', 'The node can take a minute to respond.');
  const nextCall: NextCall = {
    tool: 'node_geocheck',
    arguments: { action: 'result', job_id: jobId },
    why: 'Fetch the report.',
  };
  return { status: 'pending', next_call: nextCall, next: [nextCall] };
}

function describeJob(context: ReadContext, job: JobState, jobId: string): Partial<Geocheck> {
  if (job.isFailed) {
    context.addWarning(
      'geocheck_job_failed',
      "The panel's job failed, which does not indicate the node's state.",
    );
    return { status: 'failed' };
  }
  if (!job.isCompleted) return describePendingJob(context, jobId);

  const { data: result } = geocheckResultSchema.safeParse(job.result);
  if (!result) {
    context.addWarning(
      'geocheck_invalid_response',
      `job_id=${jobId} is not a geocheck, or its result has an unknown format.`,
    );
    return { status: 'unavailable' };
  }
  const { success, nodeUuid: node_uuid, message, rawReport } = result;
  if (!success) {
    context.addWarning('geocheck_node_failed', 'The node did not run the check.');
    return { status: 'failed', node_uuid, success, error: message && createExcerpt(message) };
  }
  const sections = pick(rawReport ?? {}, REPORT_SECTIONS);
  const report =
    Object.keys(sections).length > 0
      ? mapValues(sections, (section) => truncateValue(context, section))
      : null;
  if (!report)
    context.addWarning(
      'geocheck_report_unavailable',
      "The node's report is missing or has an unknown format.",
    );
  return { status: 'completed', node_uuid, success, report };
}

/** The report quotes third-party responses of unbounded length. */
function truncateValue(context: ReadContext, value: unknown): unknown {
  if (typeof value === 'string') return createExcerpt(value);
  if (isPlainObject(value)) return mapValues(value, (child) => truncateValue(context, child));
  if (!Array.isArray(value)) return value;
  if (value.length > MAX_LIST_LENGTH)
    context.addWarning(
      'geocheck_report_truncated',
      `Lists in the report are truncated to ${MAX_LIST_LENGTH} items.`,
    );
  return value.slice(0, MAX_LIST_LENGTH).map((item) => truncateValue(context, item));
}

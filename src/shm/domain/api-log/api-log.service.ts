import { Injectable } from '@nestjs/common';
import * as z from 'zod';
import { createExcerpt } from '../../../redaction/visible-text.js';
import {
  markPageable,
  markPersonal,
  parseDateRange,
  type ReadContext,
  toPaging,
} from '../../../toolkit/index.js';
import type { PageRequest } from '../../../upstream/page.js';
import { type ApiCall, type ApiCallQuery, ApiLogRepository } from '../../api/api-log.repository.js';
import { ShmClient } from '../../api/shm.client.js';
import { OperatorTextScrubber } from '../operator-text.scrubber.js';
import { OPTIONAL_ROUTE_PAGING, readOptionalRoute, UNKNOWN_PAGING } from '../optional-route.js';

const API_LOG_ROW = z.lazy(() =>
  z.object({
    date: z.string(),
    user_id: z.number().nullable(),
    ip: markPersonal(z.string()).nullable(),
    method: z.string(),
    url: z.string(),
    response_code: z.number(),
    response_error: z.string().nullable(),
    duration_ms: z.number().nullable(),
    descr: z.string().nullable(),
    args: z.unknown().describe('Masked JSON, or an excerpt of it'),
  }),
);

export const API_LOG_PAGE = z.lazy(() =>
  OPTIONAL_ROUTE_PAGING.unwrap().extend({
    returned: z.number().nullable(),
    calls: markPageable(z.array(API_LOG_ROW)).nullable(),
  }),
);

export type ApiLog = z.infer<typeof API_LOG_PAGE>;

export interface ApiLogQuery extends PageRequest, Omit<ApiCallQuery, 'user_id'> {
  shm_user_id?: number;
  from?: string;
  to?: string;
}

/** A call that saves a template carries its whole body. */
const MAX_ARGS_LENGTH = 1000;

@Injectable()
export class ApiLogService {
  constructor(
    private readonly shm: ShmClient,
    private readonly apiCalls: ApiLogRepository,
    private readonly scrubber: OperatorTextScrubber,
  ) {}

  async listCalls(
    context: ReadContext,
    { shm_user_id, response_code, url, method, from, to, limit, offset }: ApiLogQuery,
  ): Promise<ApiLog> {
    const pageRequest = { limit, offset };
    const period = from || to ? parseDateRange({ from, to }, await this.shm.resolveZone()) : undefined;
    const { available, value: page } = await readOptionalRoute(
      context,
      'API log',
      this.apiCalls.listCalls({ user_id: shm_user_id, response_code, url, method }, period, pageRequest),
    );
    return {
      available,
      ...(page ? toPaging(page, pageRequest) : UNKNOWN_PAGING),
      returned: page?.rows.length ?? null,
      calls: page?.rows.map((row) => this.toLogRow(row)) ?? null,
    };
  }

  private toLogRow({ url, response_error, duration, args, ...row }: ApiCall): z.infer<typeof API_LOG_ROW> {
    const masked = this.scrubber.maskJson(args);
    const json = JSON.stringify(masked);
    return {
      ...row,
      url: this.scrubber.scrubText(url.replace(/\?.*/s, '')).text,
      response_error: response_error && createExcerpt(this.scrubber.scrubText(response_error).text),
      duration_ms: duration,
      args: json.length > MAX_ARGS_LENGTH ? createExcerpt(json, MAX_ARGS_LENGTH) : masked,
    };
  }
}

import { Controller, Get, Param, Query, UseGuards } from '@nestjs/common';
import { planIdPipe, ZodPipe } from '../../http/rest/zod.pipe.js';
import { JobQueries } from '../../jobs/job-queries.js';
import type { ItemView, JobView } from '../../jobs/job-views.js';
import { memberQuery, type MemberQuery } from '../../jobs/member-query.js';
import type { Subject } from '../../plan/policy/effects.js';
import type { Page, PageRequest } from '../../upstream/page.js';
import { RequiresRight, RightsGuard } from './rights.guard.js';
import { HeadlineMapper } from './write-headline.js';

export interface JobHeadline extends JobView {
  /** What a sequence acts on; empty for other jobs. */
  subjects: Subject[];
}

const pageQuery = memberQuery.pick({ limit: true, offset: true });
/** A search matches names, which only an approver may see. */
const itemQuery = memberQuery.omit({ search: true });

/** Not through `job_status`: an approver may lack `mode: rw`, and polling must not use up the caller's calls. */
@Controller('v1/console/jobs')
@UseGuards(RightsGuard)
@RequiresRight('jobs')
export class JobsController {
  constructor(
    private readonly jobs: JobQueries,
    private readonly headlines: HeadlineMapper,
  ) {}

  @Get()
  async listJobs(@Query(new ZodPipe(pageQuery)) page: PageRequest): Promise<Page<JobHeadline>> {
    const { rows, total } = await this.jobs.listJobs(page);
    return { rows: await Array.fromAsync(rows, (job) => this.toHeadline(job)), total };
  }

  @Get(':id')
  async getJob(@Param('id', planIdPipe) id: string): Promise<JobHeadline> {
    return this.toHeadline(await this.jobs.getJob(id));
  }

  @Get(':id/items')
  async listItems(
    @Param('id', planIdPipe) id: string,
    @Query(new ZodPipe(itemQuery)) query: MemberQuery,
  ): Promise<Page<ItemView>> {
    const statuses = query.status && [query.status];
    return this.headlines.escapeTexts(await this.jobs.listItems(id, { statuses }, query));
  }

  /** Every step of a sequence has the same subject. */
  private async toHeadline(job: JobView): Promise<JobHeadline> {
    const steps = job.sequence && (await this.jobs.listItemDetails(job.job_id, {}, { limit: 1 }));
    return { ...this.headlines.escapeTexts(job), subjects: steps?.rows[0]?.subject_details ?? [] };
  }
}

import { Body, Controller, Get, Header, HttpCode, Param, Post, Query, UseGuards } from '@nestjs/common';
import * as z from 'zod';
import { ApproverGuard } from '../auth/approver.guard.js';
import { HttpCaller } from '../auth/http-caller.decorator.js';
import { JobQueries } from '../../jobs/job-queries.js';
import type { ItemDetails } from '../../jobs/job-views.js';
import { memberQuery, type MemberQuery, toItemQuery } from '../../jobs/member-query.js';
import { type Listing, toListing } from '../../toolkit/index.js';
import { ApprovalService } from '../../plan/approval/approval.service.js';
import type { PlanSummary } from '../../plan/plan-views.js';
import { MAX_REASON_LENGTH } from '../../plan/storage/rejection.repository.js';
import type { PlanReview } from '../../plan/approval/review/plan-reviewer.js';
import type { Caller } from '../../toolkit/caller.js';
import { JsonBodyPipe, planIdPipe, ZodPipe } from './zod.pipe.js';

export interface WaitingPlans {
  /** The name of the requesting caller, who cannot approve a plan whose `by` equals it. */
  caller: string;
  plans: PlanSummary[];
}

// Other keys are ignored, since these routes have always accepted any body.
export const approvalBody = z.object({ version: z.string().max(64).optional() });
export const rejectionBody = z.object({ reason: z.string().max(MAX_REASON_LENGTH).optional() });

/** These are REST routes and not tools, so that they never appear in a model's tool listing. */
@Controller('v1/approvals')
@UseGuards(ApproverGuard)
export class ApprovalsController {
  constructor(
    private readonly approvals: ApprovalService,
    private readonly jobs: JobQueries,
  ) {}

  @Get()
  @Header('Cache-Control', 'no-store')
  async listWaitingPlans(@HttpCaller('rest') { name }: Caller): Promise<WaitingPlans> {
    return { caller: name, plans: await this.approvals.listWaitingPlans() };
  }

  @Get(':id')
  @Header('Cache-Control', 'no-store')
  getReview(@Param('id', planIdPipe) id: string): Promise<PlanReview> {
    return this.approvals.getReview(id);
  }

  @Get(':id/members')
  @Header('Cache-Control', 'no-store')
  async listMembers(
    @Param('id', planIdPipe) id: string,
    @Query(new ZodPipe(memberQuery)) query: MemberQuery,
  ): Promise<Listing<ItemDetails>> {
    return toListing(await this.jobs.listItemDetails(id, toItemQuery(query), query), query);
  }

  @Post(':id/approve')
  @HttpCode(200)
  async approvePlan(
    @HttpCaller('rest') caller: Caller,
    @Param('id', planIdPipe) id: string,
    @Body(new JsonBodyPipe(approvalBody)) { version }: z.output<typeof approvalBody>,
  ): Promise<object> {
    const confirmation = await this.approvals.approvePlan(id, caller, version);
    return { plan_id: id, status: 'approved', by: caller.name, confirmation };
  }

  @Post(':id/withdraw')
  @HttpCode(200)
  async withdrawApproval(
    @HttpCaller('rest') caller: Caller,
    @Param('id', planIdPipe) id: string,
  ): Promise<object> {
    await this.approvals.withdrawApproval(id, caller);
    return { plan_id: id, status: 'waiting', by: caller.name };
  }

  @Post(':id/reject')
  @HttpCode(200)
  async rejectPlan(
    @HttpCaller('rest') caller: Caller,
    @Param('id', planIdPipe) id: string,
    @Body(new JsonBodyPipe(rejectionBody)) { reason }: z.output<typeof rejectionBody>,
  ): Promise<object> {
    await this.approvals.rejectPlan(id, caller, reason);
    return { plan_id: id, status: 'rejected', by: caller.name };
  }
}

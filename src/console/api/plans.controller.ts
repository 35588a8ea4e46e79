import { Controller, Get, Param, UseGuards } from '@nestjs/common';
import { planIdPipe } from '../../http/rest/zod.pipe.js';
import { type Freshness, FreshnessChecker } from '../../plan/approval/freshness-checker.js';
import { PlanRepository } from '../../plan/storage/plan.repository.js';
import { RequiresRight, RightsGuard } from './rights.guard.js';
import { HeadlineMapper, type PlanHeadline } from './write-headline.js';

/** Decisions and whole reviews go through `/v1/approvals`. */
@Controller('v1/console/plans')
@UseGuards(RightsGuard)
@RequiresRight('approve')
export class PlansController {
  constructor(
    private readonly plans: PlanRepository,
    private readonly freshness: FreshnessChecker,
    private readonly headlines: HeadlineMapper,
  ) {}

  /** Those that wait for a person, and those that are approved and not yet applied. */
  @Get()
  async listPlans(): Promise<PlanHeadline[]> {
    const plans = await this.plans.listOpenPlans();
    return plans.filter(({ approval }) => approval).map((plan) => this.headlines.toPlanHeadline(plan));
  }

  @Get(':id/freshness')
  async checkFreshness(@Param('id', planIdPipe) id: string): Promise<Freshness> {
    return this.headlines.escapeTexts(await this.freshness.checkPlan(await this.plans.getOpenPlan(id)));
  }
}

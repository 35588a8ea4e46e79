import { type CanActivate, type ExecutionContext, Injectable } from '@nestjs/common';
import { Decimal } from 'decimal.js';
import { Settings } from '../../settings/settings.js';
import type { CapName } from '../../settings/variables.js';
import type { Caller } from '../../toolkit/caller.js';
import { ToolCall, ToolError } from '../../toolkit/index.js';
import { HistoryRepository } from './history.repository.js';
import type { PolicyAssessment } from './policy.js';
import type { QuotaUsage } from './quota.js';

export type CappedWrite = Pick<PolicyAssessment, 'quotaUsage' | 'dailyUsage'>;

interface Cap {
  stake: keyof QuotaUsage;
  variable: CapName;
  noun: string;
}

const PER_OPERATION: Cap[] = [
  { stake: 'amount', variable: 'HQ_MCP_MAX_OP_AMOUNT', noun: 'amount' },
  { stake: 'users', variable: 'HQ_MCP_MAX_BULK_USERS', noun: 'number of users' },
];

export const DAILY_CAPS: Cap[] = [
  { stake: 'amount', variable: 'HQ_MCP_MAX_DAILY_AMOUNT', noun: 'amount' },
  { stake: 'users', variable: 'HQ_MCP_MAX_DAILY_USERS', noun: 'number of users' },
  { stake: 'monthlyCost', variable: 'HQ_MCP_MAX_MONTHLY_COST', noun: 'added monthly cost' },
];

const JOB_HINT = 'For many customers, job_create plans one job that a person can approve beyond this cap.';

function getCappedWrite(context: ExecutionContext): CappedWrite {
  return context.getArgByIndex<CappedWrite>(0);
}

/** Money counts in either direction; a saving does not offset new spending. */
function getCappedValue(quotaUsage: QuotaUsage, { stake, noun }: Cap): Decimal {
  const value = quotaUsage[stake];
  if (value === null || !Number.isFinite(value))
    throw new ToolError('cap_exceeded', `The ${noun} could not be established, so no cap can be checked`);
  return stake === 'monthlyCost' ? Decimal.max(value, 0) : Decimal.abs(value);
}

@Injectable()
export class OperationCapGuard implements CanActivate {
  constructor(private readonly settings: Settings) {}

  canActivate(context: ExecutionContext): boolean {
    this.assertWithinCaps(getCappedWrite(context).quotaUsage, ToolCall.getFromContext(context).caller);
    return true;
  }

  /** Throws `cap_exceeded` if `quotaUsage` exceeds the process's or the caller's cap for one operation. */
  assertWithinCaps(quotaUsage: QuotaUsage, { caps }: Caller): void {
    for (const cap of PER_OPERATION) {
      const value = getCappedValue(quotaUsage, cap);
      const limit = Math.min(this.settings.values[cap.variable], caps?.[cap.variable] ?? Infinity);
      if (value.lte(limit)) continue;
      throw new ToolError(
        'cap_exceeded',
        `The ${cap.noun}, ${value.toString()}, is over the cap of ${limit} for one operation`,
        {
          remedy: `Nothing is trimmed to fit; the operator sets ${cap.variable}. ${JOB_HINT}`,
        },
      );
    }
  }
}

/** Keeps many small operations from adding up without limit. */
@Injectable()
export class DailyCapGuard implements CanActivate {
  constructor(
    private readonly settings: Settings,
    private readonly history: HistoryRepository,
  ) {}

  async canActivate(context: ExecutionContext): Promise<boolean> {
    const { name, caps } = ToolCall.getFromContext(context).caller;
    const { total, byAuthor } = await this.history.getDailyUsage(name);
    for (const cap of DAILY_CAPS) {
      const value = getCappedValue(getCappedWrite(context).dailyUsage, cap);
      if (value.isZero()) continue;
      assertWithinDailyCap(cap, value, total[cap.stake], this.settings.values[cap.variable]);
      assertWithinDailyCap(cap, value, byAuthor[cap.stake], caps?.[cap.variable] ?? Infinity);
    }
    return true;
  }
}

function assertWithinDailyCap(cap: Cap, value: Decimal, used: Decimal, limit: number): void {
  if (used.plus(value).lte(limit)) return;
  const figures = `The ${cap.noun}, ${value.toString()}, with ${used.toString()} in the last 24 hours, is over the cap of ${limit}`;
  throw new ToolError('cap_exceeded', figures, {
    remedy: `Wait, or have the operator raise ${cap.variable}.${cap.stake === 'monthlyCost' ? '' : ` ${JOB_HINT}`}`,
  });
}

import { Injectable } from '@nestjs/common';
import { Settings } from '../../settings/settings.js';
import { ToolError } from '../../toolkit/index.js';
import type { Draft } from '../draft.js';
import type { AttemptRecord } from '../plan.js';
import { type ApprovalReason, findApprovalReasons } from './approval-rules.js';
import type { Effects } from './effects.js';
import { HistoryRepository } from './history.repository.js';
import { computeQuotaUsage, type QuotaUsage } from './quota.js';
import { computeDailyUsage, isRestoringUndo, omitReturnedTime } from './restoration.js';

export interface PolicyAssessment {
  effects: Effects;
  /** Counted by the caps on one operation. */
  quotaUsage: QuotaUsage;
  dailyUsage: QuotaUsage;
  isRestoration: boolean;
}

/** The one place where caps, approval and duplicates are derived from a draft's subjects and effects. */
@Injectable()
export class Policy {
  constructor(
    private readonly history: HistoryRepository,
    private readonly settings: Settings,
  ) {}

  /** `undone` is the attempt that the draft reverses. */
  evaluateDraft(draft: Pick<Draft, 'subjects' | 'effects'>, undone?: AttemptRecord): PolicyAssessment {
    const isRestoration = undone !== undefined && isRestoringUndo(undone, draft.effects);
    const effects = isRestoration ? omitReturnedTime(draft.effects, undone) : draft.effects;
    const quotaUsage = computeQuotaUsage(draft.subjects, effects);
    return {
      effects,
      quotaUsage,
      dailyUsage: computeDailyUsage(quotaUsage, effects, isRestoration),
      isRestoration,
    };
  }

  /** Depends on earlier writes, so it must be evaluated again under the lock that claims the plan. */
  async findApprovalReasons(effects: Effects): Promise<ApprovalReason[]> {
    const { HQ_MCP_APPROVAL: mode, HQ_MCP_MAX_UNAPPROVED_CUTOFFS: maxPaidCutoffs } = this.settings.values;
    if (mode === 'never') return [];
    const reasons = await findApprovalReasons(effects, {
      history: this.history,
      maxPaidCutoffs,
      maxRecipients: this.settings.values.HQ_MCP_MAX_UNAPPROVED_RECIPIENTS,
    });
    if (reasons.length > 0 || mode === 'risky') return reasons;
    return [{ rule: 'always', message: 'Every change needs approval here.' }];
  }

  /** Refuses a grant or order that shares a key with one of the last 24 hours, unless that one was undone. */
  async rejectDuplicate(deduplicationKeys: readonly string[]): Promise<void> {
    const duplicate = await this.history.findDuplicate(deduplicationKeys, 'day');
    if (!duplicate) return;
    throw new ToolError(
      'precondition_failed',
      `Plan ${duplicate.planId} applied an identical grant, order or message at ${duplicate.startedAt}; pass allow_duplicate=true if this is a second one`,
    );
  }
}

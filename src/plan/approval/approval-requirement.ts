import { Injectable } from '@nestjs/common';
import { Settings } from '../../settings/settings.js';
import { createApprovalRequest, type Plan } from '../plan.js';
import { type Effects, getSubjectKey } from '../policy/effects.js';
import { Policy } from '../policy/policy.js';
import { describeRejection, RejectionRepository } from '../storage/rejection.repository.js';
import { listEffects } from './review/effect-views.js';

type Assessed = Pick<Plan, 'effects' | 'installation' | 'requestHash'>;

/** Whether a write needs a person: by the policy, or because an equal plan was rejected. */
@Injectable()
export class ApprovalRequirement {
  constructor(
    private readonly settings: Settings,
    private readonly policy: Policy,
    private readonly rejections: RejectionRepository,
  ) {}

  async evaluateWrite(write: Assessed): Promise<Pick<Plan, 'approval' | 'rejectedBefore'>> {
    const [reasons, rejectedBefore] = await Promise.all([
      this.policy.findApprovalReasons(write.effects),
      this.rejections.findByRequest(write),
    ]);
    if (rejectedBefore && this.settings.values.HQ_MCP_APPROVAL !== 'never') {
      const message = `An equal plan was rejected before, ${describeRejection(rejectedBefore)}.`;
      reasons.unshift({ rule: 'rejected_before', message });
    }
    return { approval: createApprovalRequest(reasons), rejectedBefore };
  }
}

/** Whether the approver of `plan` was shown every rule, effect and rejection that applies to it at confirmation. */
export function isCoveredByApproval(
  plan: Plan,
  current: Pick<Plan, 'approval' | 'rejectedBefore' | 'effects'> & { hasDocuments: boolean },
): boolean {
  if (!current.approval) return true;
  if (plan.approval?.by === undefined) return false;
  const { rules } = plan.approval;
  // A format 1 plan has no subjects, and stated no effects to compare with.
  const hasSameEffects =
    plan.subjects.length === 0 || listEffectKeys(current.effects).isSubsetOf(listEffectKeys(plan.effects));
  return (
    hasSameEffects &&
    current.approval.rules.every((rule) => rule === 'always' || rules.includes(rule)) &&
    (!current.rejectedBefore || current.rejectedBefore.plan_id === plan.rejectedBefore?.plan_id) &&
    (!current.hasDocuments || plan.documentDiffs !== undefined)
  );
}

export function listEffectKeys(effects: Effects): Set<string> {
  return new Set(
    listEffects(effects).map(({ kind, direction, subject }) =>
      [kind, direction, subject && getSubjectKey(subject)].join(' '),
    ),
  );
}

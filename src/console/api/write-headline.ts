import { Injectable } from '@nestjs/common';
import { cloneDeepWith } from 'es-toolkit';
import { summarizeEffects } from '../../plan/approval/review/effect-views.js';
import type { AttemptRecord, Plan } from '../../plan/plan.js';
import type { Subject } from '../../plan/policy/effects.js';
import type { EffectSummary } from '../../plan/write-output.js';
import { Redactor } from '../../redaction/redactor.js';
import { escapeLine } from '../../redaction/visible-text.js';
import { getAction } from './write-action.js';

const MAX_SUBJECTS = 3;

/** What a list shows of a plan or an attempt. */
export interface WriteHeadline {
  plan_id: string;
  tool: string;
  action?: string;
  undoes?: string;
  by: string;
  at: string;
  subjects: Subject[];
  subject_count: number;
  effects: EffectSummary;
}

export interface PlanHeadline extends WriteHeadline, Pick<Plan, 'approval'> {
  job_steps?: { tool: string; included: number }[];
}

@Injectable()
export class HeadlineMapper {
  constructor(private readonly redactor: Redactor) {}

  toPlanHeadline(plan: Plan): PlanHeadline {
    return this.escapeTexts({
      ...describeWrite({ ...plan, subjects: plan.job?.subjects ?? plan.subjects }),
      plan_id: plan.id,
      at: plan.createdAt,
      action: getAction(plan.input),
      approval: plan.approval,
      ...(plan.job && { effects: plan.job.effects, job_steps: plan.job.summary.steps }),
    });
  }

  toAttemptHeadline(attempt: AttemptRecord): WriteHeadline {
    return this.escapeTexts({ ...describeWrite(attempt), plan_id: attempt.planId, at: attempt.startedAt });
  }

  /** Masks secrets, and makes invisible characters in customers' text visible. */
  escapeTexts<View>(view: View): View {
    return cloneDeepWith(view, (value, key) =>
      typeof value === 'string' && key !== 'plan_id'
        ? this.redactor.redactText(escapeLine(value))
        : undefined,
    );
  }
}

function describeWrite(write: Plan | AttemptRecord): Omit<WriteHeadline, 'plan_id' | 'at'> {
  const { tool, undoes, author, subjects, effects } = write;
  return {
    tool,
    undoes,
    by: author.name,
    subjects: subjects.slice(0, MAX_SUBJECTS),
    subject_count: subjects.length,
    effects: summarizeEffects(effects),
  };
}

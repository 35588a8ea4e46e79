import { Injectable } from '@nestjs/common';
import { Settings } from '../../settings/settings.js';
import { createProcessCaller } from '../../toolkit/caller.js';
import { ToolCall, ToolError } from '../../toolkit/index.js';
import { ToolAccess } from '../../toolkit/tool-access.js';
import { CallScope } from '../../upstream/call-scope.js';
import { UpstreamError } from '../../upstream/upstream-error.js';
import type { Plan } from '../plan.js';
import { Planner } from '../planner.js';

/** A person is waiting for the result. */
const TIMEOUT_MS = 4000;

export interface Freshness {
  /** `per_member` is for a job, which checks each member just before its write. */
  state: 'current' | 'stale' | 'unchecked' | 'per_member';
  message?: string;
}

/** Tells an approver whether confirming a plan would be refused because its target has changed or gone. */
@Injectable()
export class FreshnessChecker {
  constructor(
    private readonly planner: Planner,
    private readonly access: ToolAccess,
    private readonly settings: Settings,
  ) {}

  async checkPlan(plan: Plan): Promise<Freshness> {
    if (plan.job) return { state: 'per_member' };
    try {
      const caller = createProcessCaller(this.settings, 'cli', plan.author.name);
      const call = new ToolCall(this.access.getSpec(plan.tool), caller);
      await CallScope.runInScope({ timeoutMs: TIMEOUT_MS }, () => this.planner.assertPlanCurrent(call, plan));
      return { state: 'current' };
    } catch (error) {
      if (!(error instanceof ToolError || error instanceof UpstreamError)) throw error;
      const isStale = error instanceof ToolError && error.code === 'state_changed';
      return { state: isStale ? 'stale' : 'unchecked', message: error.message };
    }
  }
}

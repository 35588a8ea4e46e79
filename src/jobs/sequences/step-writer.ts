import { Injectable } from '@nestjs/common';
import { listEffects } from '../../plan/approval/review/effect-views.js';
import type { Draft, Effects } from '../../plan/index.js';
import { assessDraft } from '../../plan/plan-assessment.js';
import { Policy } from '../../plan/policy/policy.js';
import { computeRequestHash } from '../../plan/request-hash.js';
import { WriterRegistry } from '../../plan/writer-registry.js';
import { Settings } from '../../settings/settings.js';
import { hashSecretArguments } from '../../toolkit/arguments/secret-arguments.js';
import { ToolCall, ToolError } from '../../toolkit/index.js';
import { ToolAccess } from '../../toolkit/tool-access.js';
import { CallScope } from '../../upstream/call-scope.js';
import { UpstreamError } from '../../upstream/upstream-error.js';
import type { JobContext } from '../job-kind.js';
import type { Job } from '../job.js';
import { StepExecutor } from '../steps/step-executor.js';
import { getDeclaredEffects } from './sequence-items.js';
import type { SequencePlan, SequenceStep, StepItem } from './sequence.js';

export interface CurrentStep {
  job: Job;
  plan: SequencePlan;
  step: SequenceStep;
  item: StepItem;
}

/** Makes a step's write through its tool's own writer, within what the plan declared for the step. */
@Injectable()
export class StepWriter {
  constructor(
    private readonly settings: Settings,
    private readonly access: ToolAccess,
    private readonly writers: WriterRegistry,
    private readonly policy: Policy,
    private readonly executor: StepExecutor,
  ) {}

  /** Stores the item's outcome. If it throws, nothing was sent. */
  async writeStep({ job, plan, step, item }: CurrentStep, input: object, context: JobContext): Promise<void> {
    const { tool = '' } = step;
    const writer = this.writers.getAuthorizedWriter(context.author, tool);
    const spec = this.access.getSpec(tool);
    const draftWrite = (call: ToolCall): Promise<Draft<unknown, unknown>> =>
      CallScope.runInScope({ timeoutMs: this.settings.values.HQ_MCP_CALL_TIMEOUT_MS }, () =>
        writer.draftChange(input, call),
      );

    // The locks depend on earlier steps' results, so a first draft names them.
    const { locks } = await draftWrite(new ToolCall(spec, context.author));
    await this.executor.runWithWriteLocks(locks, async () => {
      const call = new ToolCall(spec, context.author);
      const draft = await draftWrite(call);
      if (draft.locks.some((name) => !locks.includes(name)))
        throw new ToolError('busy', `The locks of step "${step.name}" changed while it was drafted`);
      const assessment = this.policy.evaluateDraft(draft);
      assessDraft(draft, assessment);
      assertWithinPlan(assessment.effects, getDeclaredEffects(plan, [step]), call);
      const part = {
        item,
        ...assessment,
        subjects: draft.subjects,
        change: draft.change,
        input: hashSecretArguments(spec, input),
        requestHash: computeRequestHash({ tool, input }),
      };
      await this.executor.executeWrites(job, context, [{ tool, writer, draft, parts: [part] }]);
    });
  }
}

/** Compares kinds and not subjects, since a resource that the sequence creates has no id in the plan. */
function assertWithinPlan(effects: Effects, declared: Effects, { degraded: [degraded] }: ToolCall): void {
  const declaredKinds = new Set(listEffects(declared).map(({ kind }) => kind));
  const excess = listEffects(effects).find(({ kind }) =>
    kind === 'monthly_cost'
      ? (effects.monthlyCost ?? Infinity) > (declared.monthlyCost ?? 0)
      : !declaredKinds.has(kind),
  );
  if (!excess) return;
  // The effects are the worst case because a source is down.
  if (degraded) throw new UpstreamError({ ...degraded, endpoint: 'GET /', detail: degraded.error });
  throw new ToolError(
    'precondition_failed',
    `It would have an effect that the plan lacks: ${excess.description ?? excess.label}`,
  );
}

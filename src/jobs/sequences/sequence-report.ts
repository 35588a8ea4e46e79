import { difference, uniq } from 'es-toolkit';
import type { SequenceView } from '../job-views.js';
import { FINISHED_STATUSES, hasStatus, type Job } from '../job.js';
import { mayHaveEffect, type SequencePlan, type StepItem } from './sequence.js';

/** From the items alone, so that it is right after a cancellation and while the backends are down. */
export function describeSequence(job: Job, items: StepItem[], { followUps }: SequencePlan): SequenceView {
  const acquired = items.filter(mayHaveEffect).flatMap(({ data }) => data.acquires ?? []);
  const appliedItems = items.filter(({ status }) => status === 'applied');
  const currentItem = items.find(({ status }) => ['pending', 'running', 'unknown'].includes(status));
  const wasInterrupted = job.status === 'cancelled' && items.some(mayHaveEffect);
  return {
    current_step: job.startedAt && !hasStatus(job, FINISHED_STATUSES) ? currentItem?.data.name : undefined,
    applied_steps: appliedItems.map(({ data }) => data.name),
    paid_resources: difference(
      uniq(acquired),
      appliedItems.flatMap(({ data }) => data.releases ?? []),
    ),
    follow_up: [
      ...(job.status === 'completed' && !job.undoes ? followUps : []),
      ...(wasInterrupted
        ? [`Nothing was compensated; ops_undo with plan_id=${job.undoes ?? job.id} plans that.`]
        : []),
    ],
  };
}

import { Injectable } from '@nestjs/common';
import { countBy, omit, uniqBy } from 'es-toolkit';
import { OutputBudget, type ReadContext, toPaging } from '../../../toolkit/index.js';
import type { PageRequest } from '../../../upstream/page.js';
import { type Task, TaskRepository } from '../../api/task.repository.js';
import type { TaskStatus } from '../../api/task.schema.js';
import { ClientExistenceService } from '../clients/client-existence.service.js';
import { createDiagnosisCall } from './diagnosis-call.js';
import type { AttemptSummary, QueueInspection } from './inspection.schema.js';
import {
  getTaskState,
  hasFutureTimestamp,
  isProvisioning,
  type TaskScope,
  type TaskState,
  type TaskSummary,
  toTaskSummary,
} from './task-state.js';

export interface QueueInspectionQuery extends PageRequest {
  shm_user_id?: number;
  status?: TaskStatus;
  stuck_minutes: number;
}

const MAX_HISTORY_ROWS = 20;
const MAX_NEXT_CALLS = 3;

@Injectable()
export class QueueInspectionService {
  constructor(
    private readonly budget: OutputBudget,
    private readonly existence: ClientExistenceService,
    private readonly tasks: TaskRepository,
  ) {}

  async inspectQueue(
    context: ReadContext,
    { shm_user_id: userId, status, stuck_minutes, limit, offset }: QueueInspectionQuery,
  ): Promise<QueueInspection> {
    const query = { userId, status };
    const pageRequest = { limit, offset };
    const [problems, queue, history, counts] = await Promise.all([
      context.readSource(
        'stuck, failed and paused tasks',
        this.tasks.listProblemTasks(query, stuck_minutes, pageRequest),
      ),
      context.readSource('byStatus', this.tasks.listQueued(query, pageRequest)),
      context.readSource(
        'history',
        this.tasks.listHistory(query, { limit: Math.min(limit, MAX_HISTORY_ROWS) }),
      ),
      context.customer ? undefined : context.readSource('wholeQueueByStatus', this.tasks.countByStatus()),
      this.existence.checkClientFilter(context, userId),
    ]);
    return this.budget.renderLargestPrefix(context, problems.value?.rows ?? [], (tasks, pageContext) => {
      const findings = problems.ok ? toPaging({ ...problems.value, rows: tasks }, pageRequest) : null;
      const groupByState = (state: TaskState): QueueInspection['stuck'] =>
        problems.ok
          ? groupByScope(tasks.filter((task) => getTaskState(task, stuck_minutes) === state))
          : null;

      addTaskWarnings(pageContext, tasks);
      if (findings?.next_offset)
        pageContext.addWarning(
          'truncated',
          'More tasks are stuck, failed or paused; continue from findings.next_offset.',
        );
      if (queue.value?.rows.some(hasFutureTimestamp))
        pageContext.addWarning(
          'clock_skew',
          'A task is dated in the future, so ages are unreliable.',
          "Check HQ_MCP_SHM_TZ and SHM's clock.",
        );

      return {
        findings,
        stuck: groupByState('stuck'),
        failed: groupByState('failed'),
        paused: groupByState('paused'),
        byStatus: queue.ok ? countBy(queue.value.rows, (task) => task.status) : null,
        wholeQueueByStatus: counts?.ok
          ? Object.fromEntries(counts.value.map((each) => [each.status, each.cnt]))
          : null,
        queue: queue.ok ? toPaging(queue.value, pageRequest) : null,
        history: history.value?.rows.map(toAttemptSummary) ?? null,
        historyItems: history.value?.total ?? null,
        next: uniqBy(tasks.filter(isProvisioning), (task) => task.user_service_id)
          .slice(0, MAX_NEXT_CALLS)
          .map(createDiagnosisCall),
      };
    });
  }
}

function groupByScope(tasks: Task[]): Record<TaskScope, TaskSummary[]> {
  const summaries = tasks.map(toTaskSummary);
  const filterByScope = (scope: TaskScope): TaskSummary[] =>
    summaries.filter((summary) => summary.scope === scope);
  return {
    services: filterByScope('services'),
    accounts: filterByScope('accounts'),
    jobs: filterByScope('jobs'),
  };
}

/** Omits `runs_again`, which only the queued task determines. */
function toAttemptSummary(attempt: Task): AttemptSummary {
  return {
    ...omit(toTaskSummary(attempt), ['runs_again']),
    spool_id: attempt.spool_id,
    executed: attempt.executed,
  };
}

function addTaskWarnings(context: ReadContext, problems: Task[]): void {
  if (problems.some(isProvisioning))
    context.addWarning(
      'manual_success_forbidden',
      'Fix the cause and retry. Marking a task successful provisions nothing.',
    );
  if (problems.some((task) => task.user_service_id === null))
    context.addWarning(
      'task_without_service_is_not_provisioning',
      'Tasks under accounts and jobs provision no service.',
    );
  if (problems.some((task) => task.status === 'PAUSED'))
    context.addWarning('spool_task_paused', 'A paused task waits until an operator resumes it.');
}

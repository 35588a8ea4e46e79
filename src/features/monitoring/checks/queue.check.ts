import { Injectable } from '@nestjs/common';
import { partition } from 'es-toolkit';
import { TaskRepository } from '../../../shm/api/task.repository.js';
import { isProvisioning, toTaskSummary } from '../../../shm/domain/tasks/task-state.js';
import type { Finding } from '../finding.js';
import type { Check, CheckContext } from './check.js';

const STUCK_MINUTES = 15;
const MAX_TASKS_READ = 1000;

@Injectable()
export class QueueCheck implements Check {
  readonly name = 'queue';
  readonly backends = ['shm'] as const;
  readonly cadence = 'light';

  constructor(private readonly tasks: TaskRepository) {}

  async listFindings(context: CheckContext): Promise<Finding[]> {
    const { rows, total } = await this.tasks.listProblemTasks({}, STUCK_MINUTES, { limit: MAX_TASKS_READ });
    if (total > rows.length) {
      context.markUndetermined();
      context.addWarning(
        'lower_bound',
        `Only the oldest ${rows.length} of ${total} stuck, failing or paused tasks were read.`,
      );
    }
    const [provisioning, others] = partition(rows, isProvisioning);
    const inspectCall = {
      tool: 'spool_inspect',
      arguments: {},
      why: 'List these tasks and their errors',
    };
    return [
      {
        severity: 'critical',
        kind: 'provisioning_stuck',
        resource: { id: 'shm:provisioning', name: 'Provisioning' },
        summary: `${provisioning.length} provisioning tasks are stuck, failing or paused.`,
        count: provisioning.length,
        examples: provisioning.map(toTaskSummary),
        calls: [
          ...provisioning.slice(0, 1).map(({ user_id, user_service_id }) => ({
            tool: 'provisioning_diagnose',
            arguments: { shm_user_id: user_id, user_service_id },
            why: 'Find the cause, from the client who has waited longest',
          })),
          inspectCall,
        ],
      },
      {
        severity: 'warning',
        kind: 'tasks_stuck',
        resource: { id: 'shm:tasks', name: 'Other tasks' },
        summary: `${others.length} other tasks, such as messages and billing jobs, are stuck, failing or paused.`,
        count: others.length,
        examples: others.map(toTaskSummary),
        calls: [inspectCall],
      },
    ];
  }
}

import type { JobCapability } from '../../../jobs/index.js';
import {
  type Attempt,
  type Draft,
  type VerificationResult,
  WRITE_OUTPUT,
  WriteInput,
  WriteTool,
} from '../../../plan/index.js';
import type { CreateEvent } from '../../../shm/api/event.repository.js';
import { STORAGE_WRITES } from '../../../shm/api/storage.repository.js';
import { DELETE_TASK, PAUSE_TASK, RETRY_TASK } from '../../../shm/api/task.repository.js';
import { Arg, argType, Tool, type ToolCall, ToolError } from '../../../toolkit/index.js';
import { RUN_CREATE_EVENT } from '../../../upstream/forbidden-routes.js';
import { RelinkDrafter } from '../repair/relink-drafter.js';
import { type RelinkChange, RelinkWriter } from '../repair/relink-writer.js';
import { type ReprovisionChange, ReprovisionWriter } from '../repair/reprovision-writer.js';
import { StorageDrafter } from '../repair/storage-drafter.js';
import { type StorageChange, StorageWriter } from '../repair/storage-writer.js';
import { type TaskChange, TaskWriter } from '../repair/task-writer.js';

const ACTIONS = ['retry', 'resume', 'pause', 'reprovision', 'relink'] as const;

class ProvisioningRepairInput extends WriteInput {
  @Arg(argType.oneOf(ACTIONS))
  action!: (typeof ACTIONS)[number];

  @Arg(argType.id, { optional: true })
  task_id?: number;

  @Arg(argType.id, { optional: true })
  user_id?: number;

  @Arg(argType.id, { optional: true })
  user_service_id?: number;

  @Arg(argType.id, { optional: true, description: 'If ambiguous' })
  event_id?: number;
}

/** A `StorageChange` is a relink that an earlier release applied, or its undo. */
type RepairChange = TaskChange | ReprovisionChange | RelinkChange | StorageChange;
type Payload = object | null | undefined;

@Tool({
  name: 'provisioning_repair',
  description:
    'Plan to retry, resume or pause an SHM task (task_id), reprovision an ACTIVE service lacking a panel account, or relink a missing or stale stored link (both user_id, user_service_id).',
  input: ProvisioningRepairInput,
  output: WRITE_OUTPUT,
  backends: ['shm'],
  toolset: 'provisioning',
  access: 'rw',
  riskLabel: 'medium',
})
export class ProvisioningRepairTool extends WriteTool<ProvisioningRepairInput, RepairChange, void, Payload> {
  readonly writes = [RETRY_TASK, PAUSE_TASK, RUN_CREATE_EVENT, DELETE_TASK, ...STORAGE_WRITES];
  readonly job: JobCapability<ProvisioningRepairInput> = {
    unit: 'service',
    toArguments: ([{ id, shm_user_id }]) => ({ user_id: shm_user_id ?? undefined, user_service_id: id }),
  };

  constructor(
    private readonly taskWriter: TaskWriter,
    private readonly reprovisionWriter: ReprovisionWriter,
    private readonly relinkDrafter: RelinkDrafter,
    private readonly relinkWriter: RelinkWriter,
    private readonly storageDrafter: StorageDrafter,
    private readonly storageWriter: StorageWriter,
  ) {
    super();
  }

  async draftChange(input: ProvisioningRepairInput, call: ToolCall): Promise<Draft<RepairChange, Payload>> {
    const { action, task_id, user_id, user_service_id, event_id } = input;
    if (event_id && action !== 'reprovision')
      throw new ToolError('invalid_input', `event_id=${event_id} requires action=reprovision, not ${action}`);
    if (action !== 'reprovision' && action !== 'relink') {
      if (!task_id || user_id || user_service_id)
        throw new ToolError(
          'invalid_input',
          `action=${action} requires task_id, and accepts no user_id or user_service_id`,
        );
      return this.taskWriter.draftChange(action, task_id);
    }
    if (!user_id || !user_service_id || task_id)
      throw new ToolError(
        'invalid_input',
        `action=${action} requires user_id and user_service_id, and accepts no task_id`,
      );
    const ids = { user_id, user_service_id };
    return action === 'relink'
      ? this.relinkDrafter.draftRelink(call, ids)
      : this.reprovisionWriter.draftReprovision(call, ids, event_id);
  }

  performWrite({ change }: Attempt<RepairChange>, payload: Payload): Promise<void> {
    if (change.action === 'reprovision')
      return this.reprovisionWriter.performReprovision(change, payload as CreateEvent);
    if ('rows' in change) return this.relinkWriter.performChange(change, payload as (object | null)[]);
    if (change.action === 'store') return this.storageWriter.performChange(change, payload as object | null);
    return this.taskWriter.performChange(change);
  }

  verifyWrite({ change }: Attempt<RepairChange>): Promise<VerificationResult> {
    if (change.action === 'reprovision') return this.reprovisionWriter.verifyReprovision(change);
    if ('rows' in change) return this.relinkWriter.verifyChange(change);
    return change.action === 'store'
      ? this.storageWriter.verifyChange(change)
      : this.taskWriter.verifyChange(change);
  }

  async draftUndo({ change, backup }: Attempt<RepairChange>): Promise<Draft<RepairChange, Payload>> {
    if ('rows' in change) return this.relinkWriter.draftRestore(change, backup);
    if (change.action === 'store') return this.storageDrafter.draftRestore(change, backup);
    if (change.action === 'pause') return this.taskWriter.draftChange('resume', change.task_id);
    throw new ToolError('not_reversible', `action=${change.action} ran a task, which cannot be undone`);
  }
}

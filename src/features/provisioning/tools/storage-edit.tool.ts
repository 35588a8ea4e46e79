import { isObject } from 'class-validator';
import {
  type Attempt,
  type VerificationResult,
  WriteInput,
  WriteTool,
  WRITE_OUTPUT,
} from '../../../plan/index.js';

import { STORAGE_WRITES } from '../../../shm/api/storage.repository.js';
import { Arg, argType, Tool, requireExactlyOne } from '../../../toolkit/index.js';

import { type StorageDraft, StorageDrafter } from '../repair/storage-drafter.js';
import { StorageEditDrafter } from '../repair/storage-edit-drafter.js';
import { type StorageChange, StorageWriter } from '../repair/storage-writer.js';

class StorageEditInput extends WriteInput {
  @Arg(argType.text({ max: 32 }))
  name!: string;

  @Arg(argType.id)
  user_id!: number;

  @Arg(
    {
      schema: { type: ['object', 'array'], items: {} },
      expected: 'an object or a list',
      isValid: (value) => isObject(value) || Array.isArray(value),
    },
    { optional: true },
  )
  value?: object;

  @Arg(argType.text(), { optional: true, description: 'A backup, instead of value' })
  restore_from?: string;
}

@Tool({
  name: 'storage_edit',
  description:
    "Plan replacing one value in a client's SHM storage. To fix a link, use provisioning_repair relink.",
  input: StorageEditInput,
  output: WRITE_OUTPUT,
  secretArguments: ['value'],
  backends: ['shm'],
  toolset: 'provisioning',
  access: 'rw',
})
export class StorageEditTool extends WriteTool<StorageEditInput, StorageChange, void, object | null> {
  readonly writes = STORAGE_WRITES;

  constructor(
    private readonly editDrafter: StorageEditDrafter,
    private readonly storageDrafter: StorageDrafter,
    private readonly storageWriter: StorageWriter,
  ) {
    super();
  }

  async draftChange(input: StorageEditInput): Promise<StorageDraft> {
    requireExactlyOne(input, 'value', 'restore_from');
    return this.editDrafter.draftEdit(input);
  }

  performWrite({ change }: Attempt<StorageChange>, value: object | null): Promise<void> {
    return this.storageWriter.performChange(change, value);
  }

  verifyWrite({ change }: Attempt<StorageChange>): Promise<VerificationResult> {
    return this.storageWriter.verifyChange(change);
  }

  draftUndo({ change, backup }: Attempt<StorageChange>): Promise<StorageDraft> {
    return this.storageDrafter.draftRestore(change, backup);
  }
}

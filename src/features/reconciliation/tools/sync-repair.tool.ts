import { uniq } from 'es-toolkit';
import type { JobCapability } from '../../../jobs/index.js';
import { WriteInput, WRITE_OUTPUT, type WriteOutput } from '../../../plan/index.js';
import { SETTING_ROUTES } from '../../../remna/api/user-write-sender.js';
import type { UserEditDraft } from '../../../remna/domain/user-edits/user-edit-draft.js';
import { UserEditTool } from '../../../remna/domain/user-edits/user-edit-tool.js';
import { selectUserEdits, type UserChange } from '../../../remna/domain/user-edits/user-edit.js';
import { Arg, argType, Tool, type ToolCall, ToolError } from '../../../toolkit/index.js';
import { REPAIRABLE_BUCKETS, type RepairableBucket } from '../scan/finding.js';
import { ScanRepository } from '../scan/scan.repository.js';
import { buildRepairProposal, indexExclusions } from '../repair/repair-proposal.js';
import { isRevokingBucket } from '../repair/repair-rules.js';
import { RepairScopeResolver } from '../repair/repair-scope-resolver.js';
import { type RepairSelection, RepairSelector } from '../repair/repair-selector.js';

class SyncRepairInput extends WriteInput {
  @Arg(argType.oneOf(REPAIRABLE_BUCKETS))
  bucket!: RepairableBucket;

  @Arg(argType.listOf(argType.id, { min: 1 }), { optional: true, description: 'Only these user_service_ids' })
  ids?: number[];

  @Arg(argType.uuid, { optional: true, description: 'Default: the latest' })
  scan_id?: string;

  @Arg(argType.boolean, { description: 'May move an expiry earlier' })
  shorten = false;
}

@Tool({
  name: 'sync_repair',
  description:
    'Plan syncing panel status and expiry with billing for one sync_audit bucket. Rechecks each row, lists exclusions, never deletes.',
  input: SyncRepairInput,
  output: WRITE_OUTPUT,
  backends: ['shm', 'remna'],
  toolset: 'reports',
  access: 'rw',
})
export class SyncRepairTool extends UserEditTool<SyncRepairInput> {
  readonly writes = Object.values(SETTING_ROUTES);
  readonly job: JobCapability<SyncRepairInput, UserChange> = {
    unit: 'service',
    toArguments: (members) => ({ ids: members.map(({ id }) => id) }),
    group: {
      maxSize: 100,
      selectChange: selectUserEdits,
      listExclusions: ({ before }) => indexExclusions((before as Pick<RepairSelection, 'leftOut'>).leftOut),
    },
  };

  constructor(
    private readonly scans: ScanRepository,
    private readonly scopeResolver: RepairScopeResolver,
    private readonly selector: RepairSelector,
  ) {
    super();
  }

  /** "The latest scan" becomes an id before the plan is made, so that a newer scan cannot change the plan's rows. */
  override async handleCall(input: SyncRepairInput, call: ToolCall): Promise<WriteOutput> {
    if (input.scan_id) return super.handleCall(input, call);
    const scan_id = await (input.plan_id
      ? this.scans.resolveScanAlias(input.plan_id)
      : this.scans.findLatestScanId());
    const result = await super.handleCall(Object.assign(input, { scan_id }), call);
    if (scan_id && result.status === 'plan') await this.scans.saveScanAlias(result.plan_id, scan_id);
    return result;
  }

  async draftChange(input: SyncRepairInput, call: ToolCall): Promise<UserEditDraft> {
    const { bucket, scan_id = null, shorten } = input;
    if (shorten && isRevokingBucket(bucket))
      throw new ToolError(
        'invalid_input',
        `shorten=true does not apply to bucket=${bucket}, which changes no expiry`,
      );
    const { serviceIds, options } = await this.scopeResolver.resolveScope(input);
    const selection = await this.selector.selectRepairs(serviceIds, options, this.createUserCountCheck(call));
    const draft = await this.createDraft(buildRepairProposal(selection, options, scan_id), call);
    const clientLocks = selection.repairs.map(({ service }) => `shm:client:${service.user_id}`);
    return { ...draft, locks: [...draft.locks, ...uniq(clientLocks)] };
  }
}

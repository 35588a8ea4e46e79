import { Inject } from '@nestjs/common';
import {
  type Attempt,
  type Effect,
  OperationCapGuard,
  type VerificationResult,
  type WriteInput,
  WriteTool,
} from '../../../plan/index.js';
import { Settings } from '../../../settings/settings.js';
import type { ReadContext, ToolCall } from '../../../toolkit/index.js';
import { UserWriteSender, type WriteStages } from '../../api/user-write-sender.js';
import { type AccountBilling, AccountBillingDirectory, UNKNOWN_BILLING } from '../access/account-billing.js';
import { describeBillingSideEffects } from './side-effects.js';
import {
  buildDraft,
  type UserCountCheck,
  type UserEditDraft,
  type UserEditProposal,
} from './user-edit-draft.js';
import { deriveEditEffects, toAccountSubject } from './user-edit-effects.js';
import { UserEditVerifier } from './user-edit-verifier.js';
import type { PlannedUserEdit, UserChange } from './user-edit.js';
import { UserUndoService } from './user-undo.service.js';

const WHOLE_FLEET_EFFECT: Effect = {
  subject: { system: 'remna', type: 'panel', id: 'users', name: 'All users' },
  description: 'It touches every user of the panel, also any that is created meanwhile.',
};

/** Base class of the tools that edit panel users. Subclasses draft; sending, verification and undo are shared. */
export abstract class UserEditTool<Input extends WriteInput> extends WriteTool<
  Input,
  UserChange,
  void,
  WriteStages
> {
  @Inject(Settings)
  protected readonly settings!: Settings;

  @Inject(AccountBillingDirectory)
  private readonly billingDirectory!: AccountBillingDirectory;

  @Inject(OperationCapGuard)
  private readonly capGuard!: OperationCapGuard;

  @Inject(UserWriteSender)
  private readonly writeSender!: UserWriteSender;

  @Inject(UserEditVerifier)
  private readonly verifier!: UserEditVerifier;

  @Inject(UserUndoService)
  private readonly undoService!: UserUndoService;

  performWrite(_attempt: Attempt<UserChange>, stages: WriteStages): Promise<void> {
    return this.writeSender.sendStages(stages);
  }

  verifyWrite({ change }: Attempt<UserChange>): Promise<VerificationResult> {
    return this.verifier.verifyChange(change);
  }

  async draftUndo({ change }: Attempt<UserChange>, call: ToolCall): Promise<UserEditDraft> {
    return this.createDraft(await this.undoService.proposeUndo(change), call);
  }

  /** The cap guard runs on a finished draft. Checking earlier avoids the reads for a draft that it would reject. */
  protected createUserCountCheck({ caller }: ToolCall): UserCountCheck {
    return (userCount) =>
      this.capGuard.assertWithinCaps({ amount: 0, users: userCount, monthlyCost: 0 }, caller);
  }

  protected async createDraft(proposal: UserEditProposal, context: ReadContext): Promise<UserEditDraft> {
    const draft = buildDraft(proposal);
    const { plannedEdits, fleetUsers } = proposal;
    const billingById = await this.readBilling(plannedEdits, context);
    // Without SHM, no billing has ended an account's access, so enabling the account gives nothing away.
    const defaultBilling = { ...UNKNOWN_BILLING, isEnforcedByBilling: !this.settings.hasBackend('shm') };
    const edits = plannedEdits.map((plannedEdit) => ({
      ...plannedEdit,
      billing: billingById?.get(plannedEdit.user.id) ?? defaultBilling,
    }));
    const accounts = (fleetUsers ?? plannedEdits.map(({ user }) => user)).map(toAccountSubject);
    return {
      ...draft,
      subjects: [...accounts, ...edits.flatMap(({ billing }) => billing.owners)],
      effects: { ...deriveEditEffects(edits), unpredictable: fleetUsers ? [WHOLE_FLEET_EFFECT] : [] },
      sideEffects: [
        ...draft.sideEffects,
        ...(this.settings.hasBackend('shm') ? describeBillingSideEffects(draft.change.edits) : []),
      ],
    };
  }

  /** With SHM down, payment is unknown, the worst case. A later expiry needs the price, so it fails instead. */
  private async readBilling(
    plannedEdits: PlannedUserEdit[],
    context: ReadContext,
  ): Promise<Map<number, AccountBilling> | undefined> {
    const billing = this.billingDirectory.findBilling(plannedEdits.map(({ user }) => user));
    const needsPrice = plannedEdits.some(
      ({ edit: { from, to } }) => (to.expireAt ?? '') > (from.expireAt ?? ''),
    );
    return needsPrice ? billing : (await context.readSource('who pays for the accounts', billing)).value;
  }
}

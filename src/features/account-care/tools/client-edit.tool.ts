import {
  type Attempt,
  type Draft,
  type VerificationResult,
  WRITE_OUTPUT,
  WriteInput,
  WriteTool,
} from '../../../plan/index.js';
import { SETTING_ROUTES } from '../../../remna/api/user-write-sender.js';
import { validateArguments } from '../../../remna/domain/action-arguments.js';
import { ACCOUNT_WRITES } from '../../../shm/api/account.repository.js';
import { UPDATE_CLIENT } from '../../../shm/api/client.repository.js';
import { EDIT_SERVICE } from '../../../shm/api/service.repository.js';
import { Arg, argType, Tool, type ToolCall } from '../../../toolkit/index.js';
import type { Contact } from '../../messaging/recipients/contacts.js';
import type { ChannelDelivery } from '../../messaging/sending/message-change.js';
import type { BanChange } from '../ban/ban-change.js';
import { BanDrafter } from '../ban/ban-drafter.js';
import { BanWriter } from '../ban/ban-writer.js';
import { SignInDrafter } from '../sign-in/sign-in-drafter.js';
import type { SignInChange } from '../sign-in/sign-in-state.js';
import { SignInWriter } from '../sign-in/sign-in-writer.js';

const REQUIRED_ARGUMENTS = {
  set_email: ['value'],
  set_login: ['value'],
  set_telegram: ['value'],
  ban: ['reason'],
  unban: [],
} as const;

class ClientEditInput extends WriteInput {
  @Arg(argType.id)
  shm_user_id!: number;

  @Arg(argType.oneOf(Object.keys(REQUIRED_ARGUMENTS)))
  action!: keyof typeof REQUIRED_ARGUMENTS;

  @Arg(argType.text({ max: 64 }), { optional: true })
  value?: string;

  @Arg(argType.text({ max: 200 }), { optional: true })
  reason?: string;
}

type Change = BanChange | SignInChange;
type Deliveries = ChannelDelivery[];

@Tool({
  name: 'client_edit',
  description: "Plan a client's new email, login or Telegram id (value), or a ban in both systems (reason).",
  input: ClientEditInput,
  output: WRITE_OUTPUT,
  backends: ['shm'],
  toolset: 'care',
  access: 'rw',
})
export class ClientEditTool extends WriteTool<ClientEditInput, Change, Deliveries, unknown[]> {
  readonly writes = [
    UPDATE_CLIENT,
    ...ACCOUNT_WRITES,
    EDIT_SERVICE,
    SETTING_ROUTES.enable,
    SETTING_ROUTES.disable,
  ];

  constructor(
    private readonly banDrafter: BanDrafter,
    private readonly banWriter: BanWriter,
    private readonly signInDrafter: SignInDrafter,
    private readonly signInWriter: SignInWriter,
  ) {
    super();
  }

  draftChange(input: ClientEditInput, call: ToolCall): Promise<Draft<Change, unknown[]>> {
    const { shm_user_id: userId, action, value = '', reason } = input;
    validateArguments(input, { required: REQUIRED_ARGUMENTS[action], optional: ['shm_user_id', 'reason'] });
    if (action === 'ban') return this.banDrafter.draftBan(userId, reason, call);
    if (action === 'unban') return this.banDrafter.draftUnban(userId, call);
    return this.signInDrafter.draftEdit(userId, action, value);
  }

  async performWrite({ change, ...attempt }: Attempt<Change>, payload: unknown[]): Promise<Deliveries> {
    if (!isBanChange(change))
      return this.signInWriter.performEdit({ ...attempt, change }, payload as Contact[]);
    await this.banWriter.performSteps({ ...attempt, change }, payload);
    return [];
  }

  verifyWrite({ change, ...attempt }: Attempt<Change, Deliveries>): Promise<VerificationResult> {
    return isBanChange(change)
      ? this.banWriter.verifySteps({ ...attempt, change })
      : this.signInWriter.verifyEdit({ ...attempt, change });
  }

  draftUndo({ planId, change }: Attempt<Change>, call: ToolCall): Promise<Draft<Change, unknown[]>> {
    if (!isBanChange(change)) return this.signInDrafter.draftUndo(change);
    return change.action === 'ban'
      ? this.banDrafter.draftUnban(change.userId, call, change.scope)
      : this.banDrafter.draftBan(change.userId, `Undoes plan ${planId}`, call);
  }
}

function isBanChange(change: Change): change is BanChange {
  return 'steps' in change;
}

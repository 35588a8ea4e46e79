import { Arg, argType, Tool, type ToolCall, type ToolHandler } from '../../../toolkit/index.js';
import { ACCOUNT_STATE, type AccountState } from '../../domain/clients/account-state.schema.js';
import { AccountStateService } from '../../domain/clients/account-state.service.js';

class ClientAccountStateInput {
  @Arg(argType.id)
  shm_user_id!: number;
}

@Tool({
  name: 'client_account_state',
  description:
    'How a client signs in to SHM: email, password, one-time codes, passkeys; also the number of referrals.',
  input: ClientAccountStateInput,
  output: ACCOUNT_STATE,
  backends: ['shm'],
  toolset: 'support',
})
export class ClientAccountStateTool implements ToolHandler<ClientAccountStateInput> {
  constructor(private readonly accounts: AccountStateService) {}

  handleCall(input: ClientAccountStateInput, call: ToolCall): Promise<AccountState> {
    return this.accounts.readAccountState(call, input.shm_user_id);
  }
}

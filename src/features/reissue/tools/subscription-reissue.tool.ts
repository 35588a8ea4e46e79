import type { JobCapability } from '../../../jobs/index.js';
import {
  type Attempt,
  type VerificationResult,
  WRITE_OUTPUT,
  WriteInput,
  WriteTool,
} from '../../../plan/index.js';
import { USER_ROUTES, type WriteStages } from '../../../remna/api/user-write-sender.js';
import { STORAGE_WRITES } from '../../../shm/api/storage.repository.js';
import { Arg, argType, Tool, type ToolCall } from '../../../toolkit/index.js';
import { MESSAGE_VARIABLES } from '../../messaging/sending/message-job.js';
import type { ReissueChange, ReissueDraft, ReissueResponse } from '../reissue-change.js';
import { ReissueDrafter } from '../reissue-drafter.js';
import { ReissueWriter } from '../reissue-writer.js';

class SubscriptionReissueInput extends WriteInput {
  @Arg(argType.id)
  shm_user_id!: number;

  @Arg(argType.id)
  user_service_id!: number;

  @Arg(argType.text({ max: 3500 }))
  text!: string;

  @Arg(argType.boolean)
  allow_duplicate = false;
}

@Tool({
  name: 'subscription_reissue',
  description: 'Plan to revoke, relink, and send text with the new {subscription_link}.',
  input: SubscriptionReissueInput,
  output: WRITE_OUTPUT,
  backends: ['shm', 'remna'],
  toolset: 'care',
  access: 'rw',
})
export class SubscriptionReissueTool extends WriteTool<
  SubscriptionReissueInput,
  ReissueChange,
  ReissueResponse,
  WriteStages
> {
  readonly writes = [USER_ROUTES.revoke, ...STORAGE_WRITES];
  /** By account, so that one which several services share is revoked once. */
  readonly job: JobCapability<SubscriptionReissueInput> = {
    unit: 'account',
    variables: MESSAGE_VARIABLES,
    toArguments: ([{ shm_user_id, user_service_id }]) => ({
      shm_user_id: shm_user_id ?? 0,
      user_service_id: user_service_id ?? 0,
    }),
  };

  constructor(
    private readonly drafter: ReissueDrafter,
    private readonly writer: ReissueWriter,
  ) {
    super();
  }

  draftChange(input: SubscriptionReissueInput, call: ToolCall): Promise<ReissueDraft> {
    return this.drafter.draftReissue(input, call);
  }

  performWrite(attempt: Attempt<ReissueChange>, stages: WriteStages): Promise<ReissueResponse> {
    return this.writer.performReissue(attempt, stages);
  }

  verifyWrite(attempt: Attempt<ReissueChange, ReissueResponse>): Promise<VerificationResult> {
    return this.writer.verifyReissue(attempt);
  }
}

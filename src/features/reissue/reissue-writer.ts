import { Injectable } from '@nestjs/common';
import { attemptAsync, compact } from 'es-toolkit';
import type { Attempt, VerificationResult } from '../../plan/index.js';
import { UserWriteSender, type WriteStages } from '../../remna/api/user-write-sender.js';
import { UserEditVerifier } from '../../remna/domain/user-edits/user-edit-verifier.js';
import { type NextCall, ReadContext } from '../../toolkit/index.js';
import { toToolError } from '../../toolkit/tool-error.js';
import { CallScope } from '../../upstream/call-scope.js';
import type { ChannelDelivery, MessageChange } from '../messaging/sending/message-change.js';
import { MessageDrafter } from '../messaging/sending/message-drafter.js';
import { MessageSender } from '../messaging/sending/message-sender.js';
import { RelinkDrafter } from '../provisioning/repair/relink-drafter.js';
import { RelinkWriter } from '../provisioning/repair/relink-writer.js';
import { RepairTargetReader } from '../provisioning/repair/repair-target-reader.js';
import type { ReissueChange, ReissueResponse } from './reissue-change.js';

/** Revokes, relinks and sends. The later steps are drafted after the revoke, since only then does the link exist. */
@Injectable()
export class ReissueWriter {
  constructor(
    private readonly panelWrites: UserWriteSender,
    private readonly panelVerifier: UserEditVerifier,
    private readonly targetReader: RepairTargetReader,
    private readonly relinkDrafter: RelinkDrafter,
    private readonly relinkWriter: RelinkWriter,
    private readonly messageDrafter: MessageDrafter,
    private readonly messageSender: MessageSender,
  ) {}

  async performReissue(attempt: Attempt<ReissueChange>, stages: WriteStages): Promise<ReissueResponse> {
    const { change } = attempt;
    const [revokeError] = await attemptAsync(() => this.panelWrites.sendStages(stages));
    // Read back, because a lost response may be a revoke, and an ignored request would deliver the old link.
    if (!(await this.isRevoked(change))) {
      if (revokeError) throw revokeError;
      return {};
    }
    // The client needs the link most when SHM still serves the old one, so a failed relink does not stop the message.
    const [relinkError] = await attemptAsync(() => this.storeLink(change));
    const [messageError, deliveries] = await attemptAsync(() => this.sendLink(attempt));
    return {
      relinkError: describeError(relinkError),
      messageError: describeError(messageError),
      deliveries: deliveries ?? undefined,
    };
  }

  async verifyReissue(attempt: Attempt<ReissueChange, ReissueResponse>): Promise<VerificationResult> {
    const { change, writeResponse: { relinkError, messageError, deliveries } = {} } = attempt;
    if (!(await this.isRevoked(change))) return { effect: 'none', observed: { revoked: false } };

    const [[, state], [, delivery]] = await Promise.all([
      attemptAsync(() => this.targetReader.readState(change.address)),
      attemptAsync(() =>
        this.messageSender.verifyDelivery({ ...toMessageAttempt(attempt), writeResponse: deliveries }),
      ),
    ]);
    const isStored = !change.needsRelink || state?.stored_link === 'current';
    const remainingCalls = compact([
      !isStored && createRelinkCall(change),
      // A message with an unknown outcome is never resent.
      delivery?.effect === 'none' && createMessageCall(change),
    ]);
    const isWhole = isStored && !change.hasEncryptedLink && delivery?.effect === 'whole';
    return {
      effect: isWhole ? 'whole' : 'part',
      observed: {
        revoked: true,
        stored_link: state?.stored_link ?? null,
        relink_error: isStored ? undefined : relinkError,
        ...(delivery?.observed ?? { delivery: 'unknown' }),
        message_error: messageError,
        // Also here, because an unknown outcome replaces `next`.
        finish_with: remainingCalls.length > 0 ? remainingCalls : undefined,
      },
      next: remainingCalls,
    };
  }

  private async isRevoked({ revocation }: ReissueChange): Promise<boolean> {
    return (await this.panelVerifier.verifyChange(revocation)).effect === 'whole';
  }

  private async storeLink({
    needsRelink,
    address: { user_id, user_service_id },
  }: ReissueChange): Promise<void> {
    if (!needsRelink) return;
    // Half of the time, so that a slow SHM leaves some for the message.
    const { change, payload = [] } = await CallScope.runWithTimeFraction(0.5, () =>
      this.relinkDrafter.draftRelink(new ReadContext(), { user_id, user_service_id }),
    );
    await this.relinkWriter.performChange(change, payload);
  }

  private async sendLink(attempt: Attempt<ReissueChange>): Promise<ChannelDelivery[]> {
    const { text, address } = attempt.change;
    const { payload = new Map() } = await this.messageDrafter.draftMessages({ kind: 'service', text }, [
      { shm_user_id: address.user_id, user_service_id: address.user_service_id },
    ]);
    return this.messageSender.sendMessage(toMessageAttempt(attempt), payload);
  }
}

function toMessageAttempt({ planId, startedAt, change }: Attempt<ReissueChange>): Attempt<MessageChange> {
  return { planId, startedAt, change: { kind: 'service', userIds: [change.address.user_id] } };
}

function describeError(error: unknown): string | undefined {
  return error ? toToolError(error).message : undefined;
}

function createRelinkCall({ address: { user_id, user_service_id } }: ReissueChange): NextCall {
  return {
    tool: 'provisioning_repair',
    arguments: { action: 'relink', user_id, user_service_id },
    why: 'Store the new link in SHM, which may still serve the revoked one',
  };
}

function createMessageCall({ text, address: { user_id, user_service_id } }: ReissueChange): NextCall {
  return {
    tool: 'client_message',
    arguments: { shm_user_id: user_id, user_service_id, kind: 'service', text, allow_duplicate: true },
    why: 'Deliver the new link, once the client can be reached',
  };
}

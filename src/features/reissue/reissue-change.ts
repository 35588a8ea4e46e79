import type { WriteStages } from '../../remna/api/user-write-sender.js';
import type { UserChange } from '../../remna/domain/user-edits/user-edit.js';
import type { Draft } from '../../plan/index.js';
import type { ChannelDelivery } from '../messaging/sending/message-change.js';
import type { RepairAddress } from '../provisioning/repair/repair-target-reader.js';

export interface ReissueRequest {
  shm_user_id: number;
  user_service_id: number;
  /** With `{subscription_link}` unfilled. */
  text: string;
}

export interface ReissueChange {
  revocation: UserChange;
  address: RepairAddress;
  /** False where SHM stores no link, so that none becomes stale. */
  needsRelink: boolean;
  hasEncryptedLink: boolean;
  text: string;
}

/** A later step's failure does not stop the write, so it is returned. */
export interface ReissueResponse {
  relinkError?: string;
  messageError?: string;
  deliveries?: ChannelDelivery[];
}

export type ReissueDraft = Draft<ReissueChange, WriteStages>;

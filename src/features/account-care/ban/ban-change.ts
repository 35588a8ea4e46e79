import * as z from 'zod';
import type { Draft } from '../../../plan/index.js';

/** What a ban switched off, and so what lifting it switches on. A plan's `after` holds it, for the journal. */
export const banScopeSchema = z.object({
  blocks_sign_in: z.boolean(),
  user_service_ids: z.array(z.number()),
  remna_user_ids: z.array(z.number()),
});

export type BanScope = z.infer<typeof banScopeSchema>;

export type StepTool = 'user_flags' | 'service_lifecycle' | 'subscription_ops';

export interface BanChange {
  action: 'ban' | 'unban';
  userId: number;
  scope: BanScope;
  steps: { tool: StepTool; id: number; change: unknown }[];
}

/** The payload has one element for each step. */
export type BanDraft = Draft<BanChange, unknown[]>;

import { randomUUID } from 'node:crypto';
import { callOrThrow } from './clients.mjs';

/** Plans a comment edit, which can be planned and confirmed any number of times. */
export async function createPlan(client, user_id) {
  const fields = { comment: `bench ${randomUUID().slice(0, 8)}` };
  const { plan_id } = await callOrThrow(client, 'user_flags', { user_id, fields });
  return { plan_id };
}

export async function createAppliedPlan(client, userId) {
  const plan = await createPlan(client, userId);
  await callOrThrow(client, 'ops_confirm', plan);
  return plan;
}

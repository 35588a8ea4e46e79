import { isPlainObject, uniq } from 'es-toolkit';
import type { SavedMethod } from '../../api/pay-method.repository.js';
import type { CommentedPayment } from '../../api/payment.repository.js';
import type { AutopaySignal, Subscription } from './autopay.schema.js';
import { isPlatega } from './platega.js';

export interface Verdict {
  signal: AutopaySignal;
  subscription?: Subscription;
}

/** Pay systems that may hold a subscription that SHM does not record. */
export function listUnsupportedPaySystems(payments: CommentedPayment[]): string[] {
  const names = payments.filter((payment) => !isPlatega(payment)).map((payment) => payment.pay_system_id);
  return uniq(names.filter((name): name is string => Boolean(name) && name !== 'manual')).sort();
}

/** SHM wraps a comment that is plain text as `{comment}`. */
export function hasUnreadableComment(payment: CommentedPayment): boolean {
  const { comment } = payment;
  if (!isPlatega(payment) || comment === null) return false;
  return !isPlainObject(comment) || Object.keys(comment).join() === 'comment';
}

/** A negative verdict requires every source. Undefined when an unread source could change the verdict. */
export function classifyAutopay(
  payments: CommentedPayment[] | undefined,
  subscriptions: Subscription[],
  saved: SavedMethod[] | undefined,
): Verdict | undefined {
  const [newest] = subscriptions;
  // A cancellation that names no subscription may be of any that came before it.
  const unattributedCancelIndex = subscriptions.findIndex(
    ({ id, state }) => id === null && state === 'cancelled',
  );
  const live = subscriptions.find(
    ({ state }, index) =>
      state === 'connected' && (unattributedCancelIndex < 0 || index < unattributedCancelIndex),
  );
  if (live && live === newest) return { signal: 'confirmed_subscription', subscription: live };
  if (saved?.some(({ chargedByShm }) => chargedByShm)) return { signal: 'saved_method' };
  if (!payments || !saved) return undefined;

  // An older subscription without a recorded cancellation is inconclusive.
  const unresolved = live ?? subscriptions.find(({ state }) => state === 'unknown');
  if (unresolved) return { signal: 'unknown_status', subscription: unresolved };
  if (saved.length > 0) return { signal: 'saved_method_inactive' };
  if (listUnsupportedPaySystems(payments).length > 0) return { signal: 'pay_system_not_understood' };
  if (payments.some(hasUnreadableComment)) return { signal: 'unreadable_comments' };
  if (!newest) return { signal: 'no_autopay_rows' };
  if (unattributedCancelIndex >= 0 && subscriptions.filter(({ state }) => state === 'connected').length > 1)
    return { signal: 'unknown_status', subscription: newest };
  return {
    signal: newest.cancelled_by_fee ? 'cancel_fee_charged' : 'cancelled_subscription',
    subscription: newest,
  };
}

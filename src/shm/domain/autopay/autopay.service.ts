import { Injectable } from '@nestjs/common';
import { attempt, omit, sumBy, uniq } from 'es-toolkit';
import { formatDateTime, parseDateTime } from '../../../common/time.js';
import type { Audience } from '../../../redaction/redactor.js';
import type { ReadContext } from '../../../toolkit/index.js';
import { PayMethodRepository } from '../../api/pay-method.repository.js';
import { type CommentedPayment, PaymentRepository } from '../../api/payment.repository.js';
import { ShmClient } from '../../api/shm.client.js';
import { ClientExistenceService } from '../clients/client-existence.service.js';
import { type AutopaySignal, type AutopayState, CONNECTED, type Subscription } from './autopay.schema.js';
import { groupSubscriptions, isCancelFee, parseAutopayRow, withCodesOnly } from './platega.js';
import { classifyAutopay, hasUnreadableComment, listUnsupportedPaySystems, type Verdict } from './verdict.js';

export interface AutopayQuery {
  shm_user_id: number;
  limit: number;
}

const SIGNAL_WARNINGS: Partial<Record<AutopaySignal, [code: string, message: string]>> = {
  unknown_status: [
    'autopay_status_unknown',
    'The payments do not show whether a subscription is still running.',
  ],
  saved_method_inactive: [
    'autopay_saved_method_inactive',
    "A method is saved. SHM's own automatic payments are off for it, but something else may charge it.",
  ],
  pay_system_not_understood: [
    'autopay_pay_system_not_understood',
    'No method is saved in SHM, but the client used a pay system whose subscriptions SHM does not record. Check with that pay system.',
  ],
};

@Injectable()
export class AutopayService {
  constructor(
    private readonly shm: ShmClient,
    private readonly existence: ClientExistenceService,
    private readonly payments: PaymentRepository,
    private readonly methods: PayMethodRepository,
  ) {}

  async inspectAutopay(
    context: ReadContext,
    { shm_user_id: userId, limit }: AutopayQuery,
    { internal, marker }: Audience,
  ): Promise<AutopayState> {
    const { exists } = await this.existence.checkExistence(context, userId);
    const [payments, saved] = exists
      ? await Promise.all([
          context
            .readSource('subscriptions', this.payments.listWithComments(userId))
            .then(({ value }) => value),
          context.readSource('saved methods', this.methods.listSaved(userId)).then(({ value }) => value),
        ])
      : [];

    const rows = (payments ?? [])
      .flatMap((payment) => parseAutopayRow(payment, (time) => this.parseDateTime(time)) ?? [])
      .map((row) => (internal ? row : withCodesOnly(row, marker)));
    const subscriptions = groupSubscriptions(rows);
    const verdict = classifyAutopay(payments, subscriptions, saved);
    addWarnings(context, verdict, subscriptions, payments);

    const current = verdict?.subscription;
    const latestRow = current && rows.find(({ subscription_id }) => subscription_id === current.id);
    return {
      exists,
      connected: verdict ? CONNECTED[verdict.signal] : null,
      checked: payments !== undefined && saved !== undefined,
      verdict: {
        signal: verdict?.signal ?? 'unknown',
        pay_id: latestRow?.pay_id ?? null,
        date: latestRow?.date ?? null,
        subscription_id: current?.id ?? null,
        status: current?.status ?? null,
      },
      next_charge_at: current?.next_charge_at ?? null,
      payment_method: current?.payment_method ?? null,
      saved_methods: saved ?? null,
      pay_systems_not_understood: payments ? listUnsupportedPaySystems(payments) : null,
      charges: payments
        ? {
            current_subscription: current?.charges_seen ?? null,
            recorded: current?.charges_recorded ?? null,
            total_rows: sumBy(subscriptions, ({ charges_seen }) => charges_seen),
          }
        : null,
      spellings_seen: payments ? uniq(subscriptions.flatMap(({ id_fields }) => id_fields)) : null,
      subscriptions: payments ? subscriptions.slice(0, limit) : null,
      withholdings: payments
        ? rows
            .filter(isCancelFee)
            .slice(0, limit)
            .map((row) => omit(row, ['state', 'status', 'next_charge_at', 'payment_method']))
        : null,
      rows: payments
        ? {
            items: payments.length,
            limit,
            scanned: payments.length,
            autopay: rows.length,
            unreadable_comments: payments.filter(hasUnreadableComment).length,
          }
        : null,
    };
  }

  /** A pay system writes either ISO 8601 or SHM's date format. */
  private parseDateTime(dateText: string): string | null {
    const [, time] = attempt(() => parseDateTime(dateText.replace(' ', 'T'), this.shm.zone));
    return time && formatDateTime(time, time.millisecond === 0 ? 'second' : 'millisecond');
  }
}

function addWarnings(
  context: ReadContext,
  verdict: Verdict | undefined,
  subscriptions: Subscription[],
  payments: CommentedPayment[] | undefined,
): void {
  const signalWarning = verdict && SIGNAL_WARNINGS[verdict.signal];
  if (signalWarning) context.addWarning(...signalWarning);
  if (subscriptions.filter(({ state }) => state === 'connected').length > 1)
    context.addWarning(
      'autopay_multiple_live_subscriptions',
      'Several subscriptions have no recorded cancellation, so the client may be paying twice.',
    );
  if (payments?.some(hasUnreadableComment))
    context.addWarning(
      'autopay_comment_unreadable',
      'Some Platega payments have a comment that cannot be read.',
    );
  if (Date.parse(verdict?.subscription?.next_charge_at ?? '') < Date.now())
    context.addWarning(
      'autopay_charge_overdue',
      'The next charge is overdue, so the subscription may have ended.',
    );
}

import { Injectable } from '@nestjs/common';
import { isPlainObject } from 'es-toolkit';
import * as z from 'zod';
import { defineRoute } from '../../upstream/route.js';
import { ClientScopedApi } from './client-scoped-api.js';
import { ClientRepository } from './client.repository.js';
import { ConfigRepository } from './config.repository.js';
import { bit, jsonObject, numeric, text, unwrapSingleRow, withNullFallback } from './shm-values.js';

const payForm = z
  .object({
    paysystem: text,
    name: text,
    shm_url: z.string(),
    recurring: bit,
    internal: bit,
    allow_deletion: bit,
    amount: withNullFallback(numeric),
  })
  .transform((form) => {
    // The link itself is left out: opening a saved card's link charges it.
    const link = URL.parse(form.shm_url, 'http://shm.invalid');
    return {
      paysystemId: link?.searchParams.get('ps') ?? form.paysystem,
      family: form.paysystem,
      label: form.name,
      recurring: form.recurring,
      internal: form.internal,
      allowDeletion: form.allow_deletion,
      action: link?.searchParams.get('action') ?? null,
      endpoint: link?.pathname ?? null,
      proposedAmount: form.amount,
    };
  });

const PAY_FORMS = defineRoute('GET /user/pay/paysystems', z.array(payForm));
const RECURRING = defineRoute('GET /user/autopayment', unwrapSingleRow(jsonObject));

export type PayForm = z.infer<typeof payForm>;

export const SAVED_METHOD = z.lazy(() =>
  z.object({
    paysystem: z.string(),
    fieldsPresent: z.array(z.string()).describe('Names only; the values can charge the card'),
    chargedByShm: z.boolean().describe('The pay system is recurring, and automatic payments are on'),
  }),
);

export type SavedMethod = z.infer<typeof SAVED_METHOD>;

@Injectable()
export class PayMethodRepository {
  constructor(
    private readonly clients: ClientRepository,
    private readonly config: ConfigRepository,
    private readonly clientApi: ClientScopedApi,
  ) {}

  listOffered(userId: number): Promise<PayForm[]> {
    return this.clientApi.callAsClient(PAY_FORMS, userId);
  }

  /** From the client's row, since the autopayment route hides a method that SHM would not charge. */
  async listSaved(userId: number): Promise<SavedMethod[]> {
    const settings = await this.clients.findPaySettings(userId);
    const saved = Object.entries(settings?.pay_systems ?? {});
    if (saved.length === 0) return [];

    const [recurring, isGloballyEnabled] = await Promise.all([
      this.clientApi.callAsClient(RECURRING, userId),
      this.config.isAutoPaymentEnabled(),
    ]);
    const enabled = isGloballyEnabled ?? settings?.auto_payments?.enabled ?? false;
    return saved.map(([paysystem, fields]) => ({
      paysystem,
      fieldsPresent: isPlainObject(fields) ? Object.keys(fields).sort() : [],
      chargedByShm: enabled && !settings?.deny_auto_payments && Object.hasOwn(recurring, paysystem),
    }));
  }
}

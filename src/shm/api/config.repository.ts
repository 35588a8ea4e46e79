import { Injectable } from '@nestjs/common';
import * as z from 'zod';
import { CachedValue } from '../../upstream/cached-value.js';
import { defineRoute } from '../../upstream/route.js';
import { autoPayments } from './client.schema.js';
import { text, unwrapSingleRow, withNullFallback } from './shm-values.js';
import { ShmClient } from './shm.client.js';

const prefix = withNullFallback(
  z
    .string()
    .trim()
    .regex(/^[\w-]+$/),
);

const HEALTH = defineRoute('GET /healthcheck', z.array(z.unknown()));
const VERSION = defineRoute('GET /admin/config/_shm', z.tuple([z.object({ version: text })]));
const CLOUD_ACCOUNT = defineRoute(
  'GET /admin/config/_shm',
  unwrapSingleRow(z.object({ cloud: withNullFallback(z.object({ auth: z.string().transform(Boolean) })) })),
);
// An unknown key returns `[{}]`. The same key often holds the panel's token, which is never read.
const PANEL_CONFIG = defineRoute(
  'GET /admin/config/remnawave',
  z.tuple([z.object({ name_prefix: prefix, storage_prefix: prefix })]),
);

const BILLING_CONFIG = defineRoute(
  'GET /admin/config/billing',
  unwrapSingleRow(
    z.object({
      auto_payments: autoPayments,
      type: withNullFallback(text),
      price_list_template_id: withNullFallback(text),
    }),
  ),
);
const CONFIG = defineRoute('GET /admin/config/{name}', z.array(z.json()).min(1));

/** Not `pay_systems`, nor any key of the operator's own: they exist to hold credentials. */
export const CONFIG_NAMES = [
  'cli',
  'api',
  'company',
  'billing',
  'mail',
  'project',
  'passkey',
  'telegram',
  '_shm',
] as const;

export type ConfigName = (typeof CONFIG_NAMES)[number];

/** `Simpler` has months of 30 days, and `Honest` has calendar months. */
export type BillingType = 'Simpler' | 'Honest';

export interface PanelConfig {
  name_prefix: string | null;
  storage_prefix: string | null;
}

/** Reads SHM's version, health and configuration keys. */
@Injectable()
export class ConfigRepository {
  readonly version = new CachedValue(async () => (await this.shm.call(VERSION))[0].version);

  readonly panelConfig = new CachedValue<PanelConfig>(async () => (await this.shm.call(PANEL_CONFIG))[0]);

  constructor(private readonly shm: ShmClient) {}

  /** Null when the key is absent or empty: SHM returns `{}` for both. */
  async getValue(name: ConfigName): Promise<unknown> {
    const values = await this.shm.call(CONFIG, { params: { name } });
    const value = values.length > 1 ? values : values[0];
    return JSON.stringify(value) === '{}' ? null : value;
  }

  /** Null when the installation does not set `auto_payments.enabled`. */
  async isAutoPaymentEnabled(): Promise<boolean | null> {
    return (await this.shm.call(BILLING_CONFIG)).auto_payments?.enabled ?? null;
  }

  async getBillingType(): Promise<BillingType> {
    return (await this.shm.call(BILLING_CONFIG)).type?.toLowerCase() === 'honest' ? 'Honest' : 'Simpler';
  }

  async getPriceListTemplateId(): Promise<string | null> {
    return (await this.shm.call(BILLING_CONFIG)).price_list_template_id;
  }

  async isVersion3OrLater(): Promise<boolean> {
    return Number.parseInt(await this.version.getValue(), 10) >= 3;
  }

  /** Without one, SHM refuses to redeem promo codes. */
  async hasCloudAccount(): Promise<boolean> {
    return (await this.shm.call(CLOUD_ACCOUNT)).cloud?.auth ?? false;
  }

  async checkHealth(): Promise<void> {
    await this.shm.callWithoutCredentials(HEALTH);
  }
}

import { Injectable } from '@nestjs/common';
import * as z from 'zod';
import { defineRoute } from '../../upstream/route.js';
import { createFieldSchema, HetznerClient } from './hetzner.client.js';

const DECIMAL = z.string().regex(/^\d+(\.\d+)?$/);
const AMOUNT = z.object({ net: DECIMAL, gross: DECIMAL });
const MONTHLY_PRICE = z.object({ location: z.string(), price_monthly: AMOUNT });
const PRICE_PER_GB = z.object({ price_per_gb_month: AMOUNT });
const IP_PRICES = z.array(z.object({ type: z.string(), prices: z.array(MONTHLY_PRICE) }));

/** A server type or a load balancer type. */
export const PRICED_TYPE = z.object({
  id: z.int(),
  name: z.string(),
  prices: z.array(
    MONTHLY_PRICE.extend({ included_traffic: z.number().nullish(), price_per_tb_traffic: AMOUNT.nullish() }),
  ),
});

const PRICING = z.object({
  currency: z.string(),
  vat_rate: DECIMAL,
  server_types: z.array(PRICED_TYPE),
  load_balancer_types: z.array(PRICED_TYPE),
  primary_ips: IP_PRICES,
  floating_ips: IP_PRICES,
  image: PRICE_PER_GB,
  volume: PRICE_PER_GB,
  server_backup: z.object({ percentage: DECIMAL }),
});

export type Pricing = z.infer<typeof PRICING>;
export type PricedType = z.infer<typeof PRICED_TYPE>;
export type MonthlyPrice = z.infer<typeof MONTHLY_PRICE>;

const GET_PRICING = defineRoute('GET /pricing', createFieldSchema('pricing', PRICING));

/** List prices. Hetzner has no route for invoices, so every cost is an estimate. */
@Injectable()
export class PricingRepository {
  constructor(private readonly client: HetznerClient) {}

  getPricing(): Promise<Pricing> {
    return this.client.callRoute(GET_PRICING);
  }
}

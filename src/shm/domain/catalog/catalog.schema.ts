import * as z from 'zod';
import { createListingSchema, markPageable, PAGING } from '../../../toolkit/index.js';
import { OWNED_CODE } from '../promos/promo.schema.js';

export const CATALOG_SECTIONS = ['order', 'services', 'children', 'events', 'categories'] as const;

export type CatalogSection = (typeof CATALOG_SECTIONS)[number];

const TARIFF_ROW = z.lazy(() =>
  z.object({
    service_id: z.number(),
    name: z.string(),
    category: z.string().nullable(),
    cost: z.number(),
    period: z.number().describe('months.DDHH'),
    next: z.number().nullable(),
    allow_to_order: z.boolean().nullable(),
    no_discount: z.boolean().nullable(),
    is_composite: z.boolean().nullable(),
    deleted: z.boolean().nullable(),
    descr: z.string().nullable(),
    children: z.array(z.object({ service_id: z.number(), qnt: z.number() })).nullable(),
    config: z.object({ order_only_once: z.boolean().nullable() }).nullable(),
    qnt: z.number().optional().describe('Only in section children'),
  }),
);

const EVENT_ROW = z.lazy(() =>
  z.object({
    id: z.number(),
    name: z.string(),
    title: z.string().nullable(),
    server_gid: z.number().nullable(),
    kind: z.string().nullable(),
    settings: z.object({ category: z.string().nullable(), template_id: z.string().nullable() }).nullable(),
  }),
);

export const CATALOG_PAGE = z.lazy(() =>
  PAGING.unwrap().extend({
    section: z.enum(CATALOG_SECTIONS),
    rows: markPageable(z.array(z.union([TARIFF_ROW, EVENT_ROW, z.string()]))),
  }),
);

export type CatalogPage = z.infer<typeof CATALOG_PAGE>;

const LIST_PRICE = z.lazy(() =>
  z.object({
    serviceId: z.number(),
    name: z.string(),
    category: z.string().nullable(),
    period: z.number(),
    cost: z.number(),
  }),
);

export type ListPrice = z.infer<typeof LIST_PRICE>;

const CLIENT_PRICE = z.lazy(() =>
  z.object({
    discountPercent: z.number(),
    bonusApplied: z.number(),
    costAfterDiscount: z.number(),
    clientPays: z.number(),
  }),
);

export type ClientPrice = z.infer<typeof CLIENT_PRICE>;

export const CLIENT_CATALOG = z.lazy(() =>
  z.object({
    userId: z.number(),
    exists: z.boolean().nullable().describe('Null when the client could not be read'),
    comparable: z.boolean().nullable(),
    difference: z
      .object({
        onlyForThisClient: z.array(z.number()),
        onlyInCatalogue: z.array(z.number()),
        pricedDifferently: z.array(
          CLIENT_PRICE.unwrap().extend({ serviceId: z.number(), cataloguePrice: z.number() }),
        ),
      })
      .nullable(),
    offers: z.array(LIST_PRICE.unwrap().extend(CLIENT_PRICE.unwrap().shape)).nullable(),
    catalogue: z.array(LIST_PRICE).nullable(),
    service: z.object({ serviceId: z.number(), rows: z.array(TARIFF_ROW) }).nullable(),
    promo: createListingSchema(OWNED_CODE).nullable(),
  }),
);

export type ClientCatalog = z.infer<typeof CLIENT_CATALOG>;

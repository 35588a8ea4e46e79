import * as z from 'zod';
import { markPageable, PAGING } from '../../../toolkit/index.js';

const PROMO_CODE = z.lazy(() =>
  z.object({
    id: z.string(),
    state: z.enum(['active', 'disabled', 'expired', 'exhausted', 'used', 'unknown']),
    matchedBy: z.array(z.enum(['owner', 'redeemer'])).optional(),
    hasDefinitionRow: z.boolean(),
    templateId: z.string().nullable(),
    createdAt: z.string().nullable(),
    expire: z.string().nullable(),
    amount: z.number().nullable(),
    reusable: z.boolean(),
    status: z.number().nullable(),
    remaining: z.number().nullable(),
    rows: z.number().nullable(),
    redemptions: z.number().nullable(),
    lastUsedAt: z.string().nullable(),
    usedBy: z.array(z.number()).nullable(),
    whitespace: z.boolean().optional(),
    idQuoted: z.string().optional(),
    idLength: z.number().optional(),
  }),
);

export type PromoCode = z.infer<typeof PROMO_CODE>;

export const PROMO_LISTING = z.lazy(() =>
  PAGING.unwrap().extend({
    matched: z.number(),
    complete: z.boolean(),
    rowsRead: z.number(),
    scannedWholeTable: z.boolean(),
    // Paging counts rows. The first n rows hold at most n codes, so a corrected `next_offset` skips none.
    codes: markPageable(z.array(PROMO_CODE)),
    whitespaceIds: z.array(z.string()).nullable(),
    whitespaceSweepCoversWholeTable: z.boolean().nullable(),
  }),
);

export type PromoListing = z.infer<typeof PROMO_LISTING>;

export const OWNED_CODE = z.lazy(() =>
  z.object({
    code: z.string(),
    created: z.string(),
    expire: z.string().nullable(),
    reusable: z.boolean(),
    status: z.number(),
    used: z.boolean(),
    usedAt: z.string().nullable(),
    usedBy: z.number().nullable(),
  }),
);

export type OwnedCode = z.infer<typeof OWNED_CODE>;

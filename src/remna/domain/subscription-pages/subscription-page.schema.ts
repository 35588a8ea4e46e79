import * as z from 'zod';
import { markPageable, PAGING } from '../../../toolkit/index.js';
import { snippetEntrySchema } from '../../api/snippet.repository.js';
import {
  pageBodySchema,
  pageEntrySchema,
  pageSettingsSchema,
} from '../../api/subscription-page.repository.js';

const PAGE_SUMMARY = z.lazy(() => {
  const { version, locales, uiConfig, brandingSettings } = pageBodySchema.shape;
  const button = z.object({ text: z.string().nullable(), link: z.string(), type: z.string() });
  const block = z.object({ title: z.string().nullable(), buttons: z.array(button) });
  const app = z.object({ name: z.string(), blocks: z.array(block) });
  return z.object({
    version,
    locales,
    locale: z.string(),
    uiConfig,
    baseSettings: pageSettingsSchema
      .omit({ showConnectionKeys: true })
      .extend({ showConnectionCreds: z.boolean() })
      .nullable(),
    branding: brandingSettings,
    platformNames: z.array(z.string()),
    platforms: z.array(z.object({ platform: z.string(), apps: z.array(app) })),
    svgLibraryNames: z.array(z.string()),
    translationCount: z.number(),
  });
});

export const SUBSCRIPTION_PAGE_REPORT = z.lazy(() =>
  z.object({
    configs: z
      .object({
        declared_total: z.number(),
        listed: z.number(),
        returned: z.number(),
        bodiesRead: z.number(),
        ...PAGING.unwrap().omit({ items: true }).shape,
        items: markPageable(
          z.array(pageEntrySchema.extend({ bodyRead: z.boolean(), summary: PAGE_SUMMARY.nullable() })),
        ),
      })
      .nullable(),
    snippets: z
      .object({
        total: z.number(),
        items: z.array(z.object({ name: z.string(), entries: z.array(snippetEntrySchema) })),
      })
      .nullable(),
    // Redaction replaces a count whose key is named like a secret with its marker.
    scrubbed: z.object({
      removed: z.number(),
      by_shape: z.record(z.string(), z.union([z.number(), z.string()])),
    }),
  }),
);

export type PageSummary = z.infer<typeof PAGE_SUMMARY>;
export type SubscriptionPageReport = z.infer<typeof SUBSCRIPTION_PAGE_REPORT>;

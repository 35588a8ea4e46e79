import { Injectable } from '@nestjs/common';
import * as z from 'zod';
import { definePanelRoute } from './panel-route.js';
import { createListSchema, RemnaClient } from './remna.client.js';

const localizedTextSchema = z.record(z.string(), z.string());
const blockSchema = z.object({
  title: localizedTextSchema,
  buttons: z.array(z.object({ text: localizedTextSchema, link: z.string(), type: z.string() })),
});

export const pageSettingsSchema = z.object({
  metaTitle: z.string(),
  metaDescription: z.string(),
  hideGetLinkButton: z.boolean(),
  showConnectionKeys: z.boolean(),
});

export const pageBodySchema = z.object({
  version: z.string(),
  locales: z.array(z.string()),
  uiConfig: z.object({ subscriptionInfoBlockType: z.string(), installationGuidesBlockType: z.string() }),
  baseSettings: pageSettingsSchema
    .transform(({ showConnectionKeys, ...rest }) => ({ ...rest, showConnectionCreds: showConnectionKeys }))
    .optional(),
  brandingSettings: z.object({ title: z.string(), logoUrl: z.string(), supportUrl: z.string() }),
  platforms: z.record(
    z.string(),
    z.object({ apps: z.array(z.object({ name: z.string(), blocks: z.array(blockSchema) })) }),
  ),
  svgLibrary: z.record(z.string(), z.unknown()),
  baseTranslations: z.record(z.string(), z.unknown()),
});

export const pageEntrySchema = z.object({ uuid: z.string(), name: z.string(), viewPosition: z.number() });

const LIST_PAGES = definePanelRoute(
  'GET /api/subscription-page-configs',
  createListSchema('configs', pageEntrySchema),
);
const GET_PAGE = definePanelRoute(
  'GET /api/subscription-page-configs/{uuid}',
  z.object({ config: pageBodySchema }),
);

export type SubscriptionPage = z.infer<typeof pageEntrySchema>;
export type SubscriptionPageBody = z.infer<typeof pageBodySchema>;

@Injectable()
export class SubscriptionPageRepository {
  constructor(private readonly remna: RemnaClient) {}

  /** The list route omits the page bodies. */
  listPages(): Promise<SubscriptionPage[]> {
    return this.remna.call(LIST_PAGES);
  }

  async getPageBody(uuid: string): Promise<SubscriptionPageBody> {
    return (await this.remna.call(GET_PAGE, { params: { uuid } })).config;
  }
}

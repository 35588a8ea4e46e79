import { Injectable } from '@nestjs/common';
import * as z from 'zod';
import { inboundSchema } from './node.schema.js';
import { definePanelRoute } from './panel-route.js';
import { createListSchema, RemnaClient } from './remna.client.js';

const squadSchema = z.object({
  uuid: z.string(),
  name: z.string(),
  viewPosition: z.number(),
  info: z.object({ membersCount: z.number() }),
});

const flattenMemberCount = <Fields extends z.infer<typeof squadSchema>>({
  info,
  ...fields
}: Fields): Omit<Fields, 'info'> & { membersCount: number } => ({
  ...fields,
  membersCount: info.membersCount,
});

const hasEntriesSchema = z
  .record(z.string(), z.unknown())
  .nullable()
  .transform((settings) => Object.keys(settings ?? {}).length > 0);

const internalSquadSchema = squadSchema
  .extend({ inbounds: z.array(inboundSchema) })
  .transform(flattenMemberCount);

const externalSquadSchema = squadSchema
  .extend({
    templates: z.array(z.object({ templateType: z.string() })),
    subscriptionSettings: hasEntriesSchema,
    hostOverrides: hasEntriesSchema,
    hwidSettings: hasEntriesSchema,
    subpageConfigUuid: z.string().nullable(),
  })
  .transform(({ templates, subscriptionSettings, hostOverrides, hwidSettings, ...fields }) => ({
    ...flattenMemberCount(fields),
    templateTypes: templates.map(({ templateType }) => templateType),
    hasSubscriptionSettings: subscriptionSettings,
    hasHostOverrides: hostOverrides,
    hasHwidSettings: hwidSettings,
  }));

const LIST_INTERNAL_SQUADS = definePanelRoute(
  'GET /api/internal-squads',
  createListSchema('internalSquads', internalSquadSchema),
);
const LIST_EXTERNAL_SQUADS = definePanelRoute(
  'GET /api/external-squads',
  createListSchema('externalSquads', externalSquadSchema),
);

export const INTERNAL_SQUAD = z.lazy(() =>
  internalSquadSchema.in.omit({ info: true }).extend({ membersCount: z.number() }),
);

export type InternalSquad = z.infer<typeof INTERNAL_SQUAD>;

export const EXTERNAL_SQUAD = z.lazy(() =>
  INTERNAL_SQUAD.unwrap()
    .omit({ inbounds: true })
    .extend({
      subpageConfigUuid: z.string().nullable(),
      templateTypes: z.array(z.string()),
      hasSubscriptionSettings: z.boolean(),
      hasHostOverrides: z.boolean(),
      hasHwidSettings: z.boolean(),
    }),
);

export type ExternalSquad = z.infer<typeof EXTERNAL_SQUAD>;

@Injectable()
export class SquadRepository {
  constructor(private readonly remna: RemnaClient) {}

  /** Internal squads grant access. */
  listInternalSquads(): Promise<InternalSquad[]> {
    return this.remna.call(LIST_INTERNAL_SQUADS);
  }

  /** External squads only change how a subscription is presented. */
  listExternalSquads(): Promise<ExternalSquad[]> {
    return this.remna.call(LIST_EXTERNAL_SQUADS);
  }
}

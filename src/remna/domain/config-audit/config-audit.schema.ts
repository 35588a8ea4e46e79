import * as z from 'zod';
import { markPageable } from '../../../toolkit/index.js';
import { inboundSchema, panelNodeSchema } from '../../api/node.schema.js';
import { VALIDATED_PLUGIN } from '../plugins/plugin.service.js';
import { ITEM_PAGING, LABEL } from '../selection.js';

/** Section names only: any value in a config can be a secret. */
const CONFIG_COMPARISON = z.lazy(() =>
  z.object({
    compared: z.boolean(),
    identical: z.boolean().nullable(),
    onlyDeclared: z.array(z.string()).optional(),
    onlyComputed: z.array(z.string()).optional(),
    changedSections: z.array(z.string()).optional(),
  }),
);

const PROFILE_AUDIT = z.lazy(() => {
  const profile = LABEL.unwrap().extend({
    inbounds: z.array(inboundSchema.omit({ type: true }).extend({ protocol: z.string() })),
    nodes: z.array(LABEL),
    computed: CONFIG_COMPARISON,
  });
  return z.object({
    declared_total: z.number(),
    compared: z.number(),
    orphanCount: z.number(),
    ...ITEM_PAGING.unwrap().shape,
    items: markPageable(z.array(profile)),
  });
});

const AUDITED_NODE = z.lazy(() =>
  panelNodeSchema
    .pick({
      uuid: true,
      name: true,
      countryCode: true,
      isConnected: true,
      isDisabled: true,
      tags: true,
      activePluginUuid: true,
    })
    .extend({ profileUuid: z.string().nullable(), activeInbounds: z.array(z.string()) }),
);

export const CONFIG_AUDIT = z.lazy(() =>
  z.object({
    profiles: PROFILE_AUDIT.nullable(),
    node: AUDITED_NODE.nullable(),
    plugins: z.array(VALIDATED_PLUGIN.unwrap().extend({ nodes: z.array(LABEL).nullable() })).nullable(),
    nodeIntegrations: z
      .array(panelNodeSchema.pick({ uuid: true, name: true, integrationUuids: true }))
      .nullable(),
    nodeTags: z.array(z.string()).nullable(),
  }),
);

export type ConfigComparison = z.infer<typeof CONFIG_COMPARISON>;
export type ProfileAudit = z.infer<typeof PROFILE_AUDIT>;
export type AuditedNode = z.infer<typeof AUDITED_NODE>;
export type ConfigAudit = z.infer<typeof CONFIG_AUDIT>;

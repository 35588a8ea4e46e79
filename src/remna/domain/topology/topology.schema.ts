import * as z from 'zod';
import { markPageable, PAGING } from '../../../toolkit/index.js';
import { hostFieldsSchema } from '../../api/host.schema.js';
import { inboundSchema, panelNodeSchema } from '../../api/node.schema.js';
import { LABEL } from '../selection.js';

const TOPOLOGY_GAPS = z.lazy(() => {
  const hosts = z
    .array(z.object({ uuid: z.string(), remark: z.string(), inboundUuid: z.string().nullable() }))
    .nullable();
  const inbounds = z
    .array(z.object({ uuid: z.string(), tag: z.string(), nodes: z.array(z.string()) }))
    .nullable();
  return z.object({
    hostsWithUnknownInbound: hosts,
    hostsOnInboundWithoutNode: hosts,
    inboundsActiveWithoutHost: inbounds,
    inboundsPublishedOnlyByDisabledHosts: inbounds,
    hostsLeadingToDeadNodes: hosts,
    hostsWithAddressMismatch: hosts,
    nodesWithoutProfile: z.array(LABEL).nullable(),
    disabledHosts: z.number().nullable(),
  });
});

const NODE_ROW = z.lazy(() =>
  panelNodeSchema
    .pick({
      uuid: true,
      name: true,
      address: true,
      port: true,
      countryCode: true,
      isConnected: true,
      isDisabled: true,
    })
    .extend({
      error: z.string().optional(),
      profileUuid: z.string().nullable(),
      activeInbounds: z.array(z.string()),
      integrationUuids: z.array(z.string()).nullable(),
    }),
);

const HOST_ROW = z.lazy(() =>
  hostFieldsSchema
    .pick({
      uuid: true,
      remark: true,
      address: true,
      port: true,
      isDisabled: true,
      isHidden: true,
      nodes: true,
    })
    .extend({
      inboundUuid: z.string().nullable(),
      mapper: z.array(z.string()).nullable().describe('Format names only'),
    }),
);

const TOPOLOGY_LISTS = z.lazy(() => {
  const profile = LABEL.unwrap().extend({
    inbounds: z.array(inboundSchema.pick({ uuid: true, tag: true, type: true })),
  });
  const squad = LABEL.unwrap().extend({ membersCount: z.number(), inbounds: z.array(z.string()) });
  return PAGING.unwrap()
    .pick({ offset: true, next_offset: true })
    .extend({
      nodes: markPageable(z.array(NODE_ROW)).nullable(),
      profiles: markPageable(z.array(profile)).nullable(),
      hosts: markPageable(z.array(HOST_ROW)).nullable(),
      squads: markPageable(z.array(squad)).nullable(),
    });
});

export const INFRA_MAP = z.lazy(() => {
  const count = z.number().nullable();
  const summary = z.object({
    counts: z.object({ nodes: count, profiles: count, hosts: count, squads: count }),
    gaps: TOPOLOGY_GAPS,
    suppressed: z.array(z.object({ gap: z.string(), reason: z.string() })),
  });
  return z.union([
    summary.extend(TOPOLOGY_LISTS.unwrap().shape),
    summary.extend({ mermaid: z.string().nullable() }),
  ]);
});

/** A field is null if a list that it depends on was not read. */
export type TopologyGaps = z.infer<typeof TOPOLOGY_GAPS>;
export type TopologyNode = z.infer<typeof NODE_ROW>;
export type TopologyHost = z.infer<typeof HOST_ROW>;
export type TopologyLists = z.infer<typeof TOPOLOGY_LISTS>;
export type InfraMap = z.infer<typeof INFRA_MAP>;

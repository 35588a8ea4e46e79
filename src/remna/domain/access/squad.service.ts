import { Injectable } from '@nestjs/common';
import * as z from 'zod';
import { markPageable, PAGING, type ReadContext } from '../../../toolkit/index.js';
import type { PageRequest } from '../../../upstream/page.js';
import { NodeRepository } from '../../api/node.repository.js';
import type { PanelNode } from '../../api/node.schema.js';
import {
  EXTERNAL_SQUAD,
  INTERNAL_SQUAD,
  type InternalSquad,
  SquadRepository,
} from '../../api/squad.repository.js';
import { isNodeLive, isServingInbound } from '../nodes/node-rules.js';
import { type Label, paginateItems } from '../selection.js';

const SQUAD_WITH_NODES = z.lazy(() => {
  const node = z.object({
    uuid: z.string(),
    nodeName: z.string(),
    countryCode: z.string(),
    isLive: z.boolean(),
    activeInbounds: z.array(z.string()),
  });
  return INTERNAL_SQUAD.unwrap().extend({
    inboundsCount: z.number(),
    accessibleNodes: z.object({ checked: z.boolean(), nodes: z.array(node).nullable() }),
  });
});

const SECTION_PAGING = z.lazy(() =>
  z.object({
    checked: z.boolean(),
    total: z.number().nullable(),
    returned: z.number().nullable(),
    ...PAGING.unwrap().pick({ offset: true, next_offset: true }).partial().shape,
  }),
);

export const SQUAD_REPORT = z.lazy(() =>
  z.object({
    internal: SECTION_PAGING.unwrap().extend({ squads: markPageable(z.array(SQUAD_WITH_NODES)).nullable() }),
    external: SECTION_PAGING.unwrap().extend({ squads: markPageable(z.array(EXTERNAL_SQUAD)).nullable() }),
  }),
);

export type SquadReport = z.infer<typeof SQUAD_REPORT>;

export interface SquadQuery extends PageRequest {
  uuid?: string;
  accessible_nodes: boolean;
}

@Injectable()
export class SquadService {
  constructor(
    private readonly squads: SquadRepository,
    private readonly nodes: NodeRepository,
  ) {}

  async readSquads(context: ReadContext, query: SquadQuery): Promise<SquadReport> {
    const [allInternal, allExternal, nodes] = await Promise.all([
      context.readSource('internal squads', this.squads.listInternalSquads()),
      context.readSource('external squads', this.squads.listExternalSquads()),
      query.accessible_nodes
        ? context.readSource('the nodes that squads reach', this.nodes.listNodes())
        : undefined,
    ]);
    const matchesQuery = ({ uuid }: Label): boolean => uuid === (query.uuid ?? uuid);
    const internal = allInternal.value?.filter(matchesQuery);
    const external = allExternal.value?.filter(matchesQuery);

    if (query.uuid && internal?.length === 0 && external?.length === 0)
      context.addWarning('squad_not_found', `There is no such squad: uuid=${query.uuid}.`);
    if (nodes?.ok === false)
      context.addWarning(
        'accessible_nodes_not_read',
        'The nodes could not be read, so accessibleNodes is unknown.',
      );

    return {
      internal: buildSection(
        internal?.map((squad) => joinAccessibleNodes(context, squad, nodes?.value)),
        query,
      ),
      external: buildSection(external, query),
    };
  }
}

function buildSection<Row>(
  rows: Row[] | undefined,
  pageRequest: PageRequest,
): z.infer<typeof SECTION_PAGING> & { squads: Row[] | null } {
  if (!rows) return { checked: false, total: null, returned: null, squads: null };
  const { matched: total, items: squads, ...paging } = paginateItems(rows, pageRequest);
  return { checked: true, total, ...paging, squads };
}

/** The panel has a route for this join, but it takes one request per squad and omits the nodes' state. */
function joinAccessibleNodes(
  context: ReadContext,
  squad: InternalSquad,
  allNodes: PanelNode[] | undefined,
): z.infer<typeof SQUAD_WITH_NODES> {
  const nodes = allNodes
    ?.map((node) => ({
      uuid: node.uuid,
      nodeName: node.name,
      countryCode: node.countryCode,
      isLive: isNodeLive(node),
      activeInbounds: squad.inbounds.filter(({ uuid }) => isServingInbound(node, uuid)).map(({ tag }) => tag),
    }))
    .filter(({ activeInbounds }) => activeInbounds.length > 0);

  if (nodes && squad.membersCount > 0 && !nodes.some((node) => node.isLive)) {
    if (nodes.length === 0)
      context.addWarning('squad_reaches_no_node', `Squad ${squad.uuid} has members and reaches no node.`);
    else
      context.addWarning(
        'squad_reaches_no_live_node',
        `Squad ${squad.uuid} has members, and all its nodes are down.`,
      );
  }
  return {
    ...squad,
    inboundsCount: squad.inbounds.length,
    accessibleNodes: { checked: nodes !== undefined, nodes: nodes ?? null },
  };
}

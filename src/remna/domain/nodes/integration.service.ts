import { Injectable } from '@nestjs/common';
import * as z from 'zod';
import { markPageable, type ReadContext } from '../../../toolkit/index.js';
import type { PageRequest } from '../../../upstream/page.js';
import {
  NODE_INTEGRATION,
  type NodeIntegration,
  NodeIntegrationRepository,
} from '../../api/node-integration.repository.js';
import { NodeRepository } from '../../api/node.repository.js';
import type { PanelNode } from '../../api/node.schema.js';
import { filterByUuid, ITEM_PAGING, LABEL, paginateItems, toLabel, UNREAD_SECTION } from '../selection.js';

const INTEGRATION_SECTION = z.lazy(() =>
  z.object({
    read: z.literal(true),
    complete: z.literal(true),
    declaredTotal: z.number(),
    ...ITEM_PAGING.unwrap().shape,
    items: markPageable(z.array(NODE_INTEGRATION.unwrap().extend({ nodesUsing: z.array(LABEL).nullable() }))),
  }),
);

const BINDING_SECTION = z.lazy(() => {
  const binding = z.object({ uuid: z.string(), position: z.number(), exists: z.boolean().nullable() });
  return INTEGRATION_SECTION.unwrap()
    .omit({ declaredTotal: true })
    .extend({ items: markPageable(z.array(LABEL.unwrap().extend({ bindings: z.array(binding) }))) });
});

export const INTEGRATION_REPORT = z.lazy(() =>
  z.object({
    integrations: z.union([INTEGRATION_SECTION, UNREAD_SECTION]),
    nodes: z.union([BINDING_SECTION, UNREAD_SECTION]),
  }),
);

export type IntegrationReport = z.infer<typeof INTEGRATION_REPORT>;

export interface IntegrationQuery extends PageRequest {
  integration_uuid?: string;
  node_uuid?: string;
}

@Injectable()
export class IntegrationService {
  constructor(
    private readonly integrations: NodeIntegrationRepository,
    private readonly nodes: NodeRepository,
  ) {}

  async readIntegrations(context: ReadContext, query: IntegrationQuery): Promise<IntegrationReport> {
    const [{ value: integrations }, { value: allNodes }] = await Promise.all([
      context.readSource('the integrations', this.integrations.listIntegrations()),
      context.readSource('the bindings', this.nodes.listNodes()),
    ]);
    // Before 3.3 `integrationUuids` is absent, which must not be reported as no bindings.
    const nodes = allNodes?.every(({ integrationUuids }) => integrationUuids) ? allNodes : undefined;
    const unread = { read: false, complete: false, items: null } as const;
    return {
      integrations: integrations ? buildIntegrationSection(context, query, integrations, nodes) : unread,
      nodes: nodes ? buildBindingSection(context, query, nodes, integrations) : unread,
    };
  }
}

function hasBinding({ integrationUuids = [] }: PanelNode, integrationUuid: string): boolean {
  return integrationUuids.includes(integrationUuid);
}

function buildIntegrationSection(
  context: ReadContext,
  query: IntegrationQuery,
  integrations: NodeIntegration[],
  nodes: PanelNode[] | undefined,
): z.infer<typeof INTEGRATION_SECTION> {
  const rows = filterByUuid(integrations, query.integration_uuid, 'integration').map((integration) => ({
    ...integration,
    nodesUsing: nodes?.filter((node) => hasBinding(node, integration.uuid)).map(toLabel) ?? null,
  }));
  if (rows.some(({ nodesUsing }) => nodesUsing?.length === 0))
    context.addWarning(
      'node_integrations_unused',
      'Some integrations are bound to no node, and so have no effect.',
    );
  return { read: true, complete: true, declaredTotal: integrations.length, ...paginateItems(rows, query) };
}

function buildBindingSection(
  context: ReadContext,
  query: IntegrationQuery,
  nodes: PanelNode[],
  integrations: NodeIntegration[] | undefined,
): z.infer<typeof BINDING_SECTION> {
  const rows = filterByUuid(nodes, query.node_uuid, 'node')
    .filter((node) => !query.integration_uuid || hasBinding(node, query.integration_uuid))
    .map(({ integrationUuids = [], ...node }) => ({
      ...toLabel(node),
      bindings: integrationUuids.map((uuid, position) => ({
        uuid,
        position,
        exists: integrations?.some((integration) => integration.uuid === uuid) ?? null,
      })),
    }));
  if (rows.some(({ bindings }) => bindings.some(({ exists }) => exists === false)))
    context.addWarning('node_integration_missing', 'A node is bound to an integration that does not exist.');
  return { read: true, complete: true, ...paginateItems(rows, query) };
}

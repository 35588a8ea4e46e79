import { Injectable } from '@nestjs/common';
import { difference, uniq } from 'es-toolkit';
import * as z from 'zod';
import type { ReadContext } from '../../../toolkit/index.js';
import { NODE_PLUGIN, type NodePlugin, NodePluginRepository } from '../../api/node-plugin.repository.js';
import type { PanelNode } from '../../api/node.schema.js';
import { type SharedList, SharedListRepository } from '../../api/shared-list.repository.js';

export const VALIDATED_PLUGIN = z.lazy(() =>
  NODE_PLUGIN.unwrap().extend({
    missingSharedLists: z.array(z.string()).nullable().describe('Null if the lists were not read'),
  }),
);

export type ValidatedPlugin = z.infer<typeof VALIDATED_PLUGIN>;

/** Reads the node plugins and validates their shared list references. */
@Injectable()
export class PluginService {
  constructor(
    private readonly plugins: NodePluginRepository,
    private readonly lists: SharedListRepository,
  ) {}

  async readPlugins(context: ReadContext): Promise<ValidatedPlugin[] | undefined> {
    const { value: plugins } = await context.readSource('node plugins', this.plugins.listPlugins());
    if (!plugins) return undefined;
    const hasListReferences = plugins.some(({ sharedLists }) => sharedLists.length > 0);
    const lists = hasListReferences
      ? (await context.readSource('missing shared lists', this.lists.listSharedLists())).value
      : [];
    const missing = lists && findMissingLists(context, plugins, lists);
    return plugins.map((plugin) => ({
      ...plugin,
      missingSharedLists: missing?.filter((name) => plugin.sharedLists.includes(name)) ?? null,
    }));
  }
}

export function findMissingLists(context: ReadContext, plugins: NodePlugin[], lists: SharedList[]): string[] {
  const missing = difference(
    uniq(plugins.flatMap(({ sharedLists }) => sharedLists)),
    lists.map(({ name }) => name),
  );
  if (missing.length > 0)
    context.addWarning(
      'shared_list_reference_missing',
      `Shared lists that a plugin refers to but do not exist: ${missing.length}.`,
    );
  return missing;
}

export function findPluginsByList(listName: string, plugins: NodePlugin[]): NodePlugin[] {
  return plugins.filter(({ sharedLists }) => sharedLists.includes(listName));
}

export function findNodesByPlugins<Node extends PanelNode>(plugins: NodePlugin[], nodes: Node[]): Node[] {
  return nodes.filter(({ activePluginUuid }) => plugins.some(({ uuid }) => uuid === activePluginUuid));
}

import { Injectable } from '@nestjs/common';
import { type ReadContext, ToolError } from '../../../toolkit/index.js';
import type { PageRequest } from '../../../upstream/page.js';
import {
  type NodePlugin,
  NodePluginRepository,
  SHARED_LIST_PREFIX,
} from '../../api/node-plugin.repository.js';
import { NodeRepository } from '../../api/node.repository.js';
import type { PanelNode } from '../../api/node.schema.js';
import { SharedListRepository } from '../../api/shared-list.repository.js';
import { paginateItems, toLabel } from '../selection.js';
import { findMissingLists, findNodesByPlugins, findPluginsByList } from './plugin.service.js';
import type {
  SharedListDetail,
  SharedListEntry,
  SharedListReport,
  SharedListUsage,
} from './shared-list.schema.js';

export interface SharedListQuery extends PageRequest {
  name?: string;
  include_details: boolean;
}

const MAX_PREVIEW_ITEMS = 20;
const MAX_SINGLE_LIST_ITEMS = 500;

@Injectable()
export class SharedListService {
  constructor(
    private readonly lists: SharedListRepository,
    private readonly plugins: NodePluginRepository,
    private readonly nodes: NodeRepository,
  ) {}

  async readLists(context: ReadContext, query: SharedListQuery): Promise<SharedListReport> {
    const [{ value: lists }, { value: plugins }, { value: nodes }] = await Promise.all([
      context.readSource('the shared lists', this.lists.listSharedLists()),
      context.readSource('the plugins that use each list, and missing lists', this.plugins.listPlugins()),
      context.readSource('the nodes that use each list', this.nodes.listNodes()),
    ]);
    const coverage = {
      plugins: plugins?.map(({ uuid, name, sharedLists }) => ({ uuid, name, sharedLists })) ?? null,
      nodesRead: nodes !== undefined,
      nodeCoverageComplete: nodes !== undefined && plugins !== undefined,
    };
    if (!lists) return { lists: { read: false, complete: false, items: null }, ...coverage };

    const entries: SharedListEntry[] = [
      ...findMissingLists(context, plugins ?? [], lists).map((name) => ({
        name,
        exists: false,
        type: null,
        itemsCount: null,
      })),
      ...lists.map((list) => ({ ...list, exists: true })),
    ].filter(({ name }) => name === (query.name ?? name));
    if (query.name && entries.length === 0)
      throw new ToolError('not_found', `There is no such shared list: name=${query.name}`);
    if (plugins && entries.some(({ name }) => findPluginsByList(name, plugins).length === 0))
      context.addWarning('shared_lists_unused', 'Some lists are used by no plugin, and so have no effect.');

    const page = paginateItems(entries, query);
    const items = await Promise.all(
      page.items.map(async (entry) => ({
        ...entry,
        ...describeListUsage(entry.name, plugins, nodes),
        ...(await this.readDetail(context, entry, query)),
      })),
    );
    return {
      lists: { read: true, complete: plugins !== undefined, declaredTotal: lists.length, ...page, items },
      ...coverage,
    };
  }

  private async readDetail(
    context: ReadContext,
    list: SharedListEntry,
    query: SharedListQuery,
  ): Promise<SharedListDetail> {
    const shouldRead = query.include_details && list.exists;
    const items =
      shouldRead && (await context.readSource("a list's items", this.lists.listItems(list.name))).value;
    if (!items) return { detailRead: false, detail: null };
    const maxItems = query.name ? MAX_SINGLE_LIST_ITEMS : MAX_PREVIEW_ITEMS;
    return {
      detailRead: true,
      detail: { items: items.slice(0, maxItems), truncated: items.length > maxItems },
    };
  }
}

function describeListUsage(
  listName: string,
  plugins: NodePlugin[] | undefined,
  nodes: PanelNode[] | undefined,
): SharedListUsage {
  const referencingPlugins = plugins && findPluginsByList(listName, plugins);
  return {
    reference: SHARED_LIST_PREFIX + listName,
    pluginsUsing: referencingPlugins?.map(toLabel) ?? null,
    nodesUsing:
      referencingPlugins && nodes ? findNodesByPlugins(referencingPlugins, nodes).map(toLabel) : null,
  };
}

import { Injectable } from '@nestjs/common';
import { difference, uniq } from 'es-toolkit';
import { computeHash } from '../../../common/hash.js';
import { ToolError } from '../../../toolkit/index.js';
import { type NodePlugin, NodePluginRepository } from '../../api/node-plugin.repository.js';
import { NodeRepository } from '../../api/node.repository.js';
import type { NodeRecord } from '../../api/node.schema.js';
import { SharedListRepository } from '../../api/shared-list.repository.js';
import { isNodeLive } from '../nodes/node-rules.js';
import { findNodesByPlugins } from './plugin.service.js';

export type SyncSubject = { target: 'plugin'; uuid: string } | { target: 'shared_list'; name: string };

export interface SyncScope {
  plugins: NodePlugin[];
  sharedLists: string[];
  /** The hash of each plugin's full config and of every list that it references. */
  configFingerprint: string;
  attached: NodeRecord[];
  /** The attached nodes that the panel will push to. */
  affected: NodeRecord[];
}

/** Computes what a sync pushes and to which nodes, by the panel's rules, and requests it. */
@Injectable()
export class PluginSyncService {
  constructor(
    private readonly plugins: NodePluginRepository,
    private readonly lists: SharedListRepository,
    private readonly nodes: NodeRepository,
  ) {}

  async resolveScope(subject: SyncSubject): Promise<SyncScope> {
    const [allPlugins, allLists, nodes] = await Promise.all([
      this.plugins.listPlugins(),
      this.lists.listSharedLists(),
      this.nodes.listNodeRecords(),
    ]);
    const listNames = allLists.map(({ name }) => name);
    const plugins = allPlugins.filter(({ uuid, sharedLists }) =>
      subject.target === 'plugin' ? uuid === subject.uuid : sharedLists.includes(subject.name),
    );
    if (subject.target === 'plugin' ? plugins.length === 0 : !listNames.includes(subject.name))
      throw new ToolError(
        'target_not_found',
        `There is no such ${subject.target}: ${subject.target === 'plugin' ? subject.uuid : subject.name}`,
      );

    const sharedLists = uniq(plugins.flatMap((plugin) => plugin.sharedLists));
    const missingLists = difference(sharedLists, listNames);
    if (missingLists.length > 0)
      throw new ToolError(
        'precondition_failed',
        `A plugin to be pushed references a shared list that does not exist: ${JSON.stringify(missingLists)}`,
        {
          remedy: 'Create the list or remove the reference; shared_lists_read shows the plugin.',
        },
      );

    const contents = await Promise.all([
      ...plugins.map(({ uuid }) => this.plugins.computeConfigHash(uuid)),
      ...sharedLists.map((name) => this.lists.listItems(name)),
    ]);
    const attached = findNodesByPlugins(plugins, nodes);
    const affected = attached.filter((node) => isNodeLive(node) && !node.isConnecting);
    return {
      plugins,
      sharedLists,
      configFingerprint: computeHash(contents),
      attached,
      affected,
    };
  }

  requestSync(subject: SyncSubject): Promise<void> {
    return subject.target === 'plugin'
      ? this.plugins.syncPlugin(subject.uuid)
      : this.lists.syncList(subject.name);
  }
}

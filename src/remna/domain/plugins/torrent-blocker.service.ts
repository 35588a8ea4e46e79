import { Injectable } from '@nestjs/common';
import { difference } from 'es-toolkit';
import * as z from 'zod';
import type { ReadContext } from '../../../toolkit/index.js';
import { hasTorrentBlocker } from '../../api/node-plugin.repository.js';
import { NodeRepository } from '../../api/node.repository.js';
import { findNodesByPlugins, PluginService } from './plugin.service.js';

export const TORRENT_BLOCKER_STATE = z.lazy(() =>
  z.object({
    torrentBlockerEnabled: z.boolean().nullable(),
    nodesWithBlocker: z.number().nullable().describe('Enabled nodes only'),
    nodesWithoutBlocker: z.number().nullable(),
  }),
);

export type TorrentBlockerState = z.infer<typeof TORRENT_BLOCKER_STATE>;

/** Reads whether the blocker is enabled; if it is not, the absence of reports proves nothing. */
@Injectable()
export class TorrentBlockerService {
  constructor(
    private readonly pluginService: PluginService,
    private readonly nodes: NodeRepository,
  ) {}

  async readState(context: ReadContext): Promise<TorrentBlockerState> {
    const [plugins, nodes] = await Promise.all([
      this.pluginService.readPlugins(context),
      context.readSource('which nodes run the torrent blocker', this.nodes.listNodes()),
    ]);
    if (!plugins) {
      context.addWarning('torrent_blocker_state_unknown', "The torrent blocker's state could not be read.");
      return { torrentBlockerEnabled: null, nodesWithBlocker: null, nodesWithoutBlocker: null };
    }
    const blockers = plugins.filter(hasTorrentBlocker);
    const enabledNodes = nodes.value?.filter(({ isDisabled }) => !isDisabled);
    const coveredNodes = enabledNodes && findNodesByPlugins(blockers, enabledNodes);
    const uncoveredNodes = enabledNodes && coveredNodes && difference(enabledNodes, coveredNodes);

    if (plugins.length === 0)
      context.addWarning(
        'torrent_blocker_not_installed',
        'The panel has no node plugin, so nothing detects torrents.',
      );
    else if (blockers.length === 0)
      context.addWarning(
        'torrent_blocker_disabled',
        'No plugin has its torrent blocker enabled, so nothing detects torrents.',
      );
    else if (uncoveredNodes?.length)
      context.addWarning(
        'nodes_without_torrent_blocker',
        `Enabled nodes on which torrents go unreported: ${uncoveredNodes.length}.`,
      );
    return {
      torrentBlockerEnabled: blockers.length > 0,
      nodesWithBlocker: coveredNodes?.length ?? null,
      nodesWithoutBlocker: uncoveredNodes?.length ?? null,
    };
  }
}

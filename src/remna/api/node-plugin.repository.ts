import { Injectable } from '@nestjs/common';
import { isPlainObject, uniq } from 'es-toolkit';
import * as z from 'zod';
import { computeHash } from '../../common/hash.js';
import { definePanelRoute } from './panel-route.js';
import { createListSchema, RemnaClient } from './remna.client.js';

export const SHARED_LIST_PREFIX = 'ext:';

const pluginLabelSchema = z.object({ uuid: z.string(), name: z.string() });
const enabledSectionSchema = z.object({ enabled: z.literal(true) });

// The config can contain a webhook secret, so only derived fields are kept.
const pluginSchema = pluginLabelSchema
  .extend({ pluginConfig: z.record(z.string(), z.unknown()).nullable() })
  .transform(({ pluginConfig, ...fields }) => {
    // Before 3.3 a plugin defined its own lists.
    const { sharedLists: inlineLists, ...sections } = pluginConfig ?? {};
    const inlineListNames = findListReferences(inlineLists);
    return {
      ...fields,
      enabledSections: Object.keys(sections).filter(
        (name) => enabledSectionSchema.safeParse(sections[name]).success,
      ),
      sharedLists: uniq(findListReferences(sections)).filter((name) => !inlineListNames.includes(name)),
    };
  });

const LIST_PLUGINS = definePanelRoute(
  'GET /api/node-plugins',
  createListSchema('nodePlugins', pluginLabelSchema),
);
const GET_PLUGIN = definePanelRoute('GET /api/node-plugins/{uuid}', pluginSchema);
const GET_PLUGIN_CONFIG = definePanelRoute(
  'GET /api/node-plugins/{uuid}',
  z.object({ pluginConfig: z.unknown().nonoptional() }),
);

export const SYNC_PLUGIN = definePanelRoute('POST /api/node-plugins/actions/sync', z.unknown(), 'writes');

export function hasTorrentBlocker({ enabledSections }: NodePlugin): boolean {
  return enabledSections.includes('torrentBlocker');
}

export const NODE_PLUGIN = z.lazy(() =>
  pluginLabelSchema.extend({ enabledSections: z.array(z.string()), sharedLists: z.array(z.string()) }),
);

export type NodePlugin = z.infer<typeof NODE_PLUGIN>;

@Injectable()
export class NodePluginRepository {
  constructor(private readonly remna: RemnaClient) {}

  /** The list route returns every config as null, so each plugin is fetched separately. */
  async listPlugins(): Promise<NodePlugin[]> {
    const pluginLabels = await this.remna.call(LIST_PLUGINS);
    return Promise.all(pluginLabels.map(({ uuid }) => this.remna.call(GET_PLUGIN, { params: { uuid } })));
  }

  async computeConfigHash(uuid: string): Promise<string> {
    return computeHash(await this.remna.call(GET_PLUGIN_CONFIG, { params: { uuid } }));
  }

  async syncPlugin(uuid: string): Promise<void> {
    await this.remna.call(SYNC_PLUGIN, { body: { uuid } });
  }
}

function findListReferences(value: unknown): string[] {
  if (typeof value === 'string')
    return value.startsWith(SHARED_LIST_PREFIX) ? [value.slice(SHARED_LIST_PREFIX.length)] : [];
  return Array.isArray(value) || isPlainObject(value) ? Object.values(value).flatMap(findListReferences) : [];
}

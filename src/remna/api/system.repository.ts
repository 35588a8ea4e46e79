import { Injectable } from '@nestjs/common';
import * as z from 'zod';
import { CachedValue } from '../../upstream/cached-value.js';
import { definePanelRoute } from './panel-route.js';
import { RemnaClient } from './remna.client.js';
import {
  type Digest,
  digestSchema,
  type Recap,
  recapSchema,
  recordingSettingsSchema,
  type RouteCounts,
  routeCountsSchema,
} from './system.schema.js';

const GET_METADATA = definePanelRoute('GET /api/system/metadata', z.object({ version: z.string() }));
const GET_HEALTH = definePanelRoute(
  'GET /api/system/health',
  z.object({
    runtimeMetrics: z.array(z.object({ uptime: z.number(), eventLoopDelayMs: z.number().nullable() })),
  }),
);

const GET_HEARTBEATS = definePanelRoute(
  'GET /api/system/health',
  z.object({ runtimeMetrics: z.array(z.object({ instanceType: z.string(), timestamp: z.number() })) }),
);

/** Each process reports every 5 seconds. */
const HEARTBEAT_TIMEOUT_MS = 60_000;

const GET_CONFIGURATION = definePanelRoute(
  'GET /api/system/configuration',
  z.object({ service: recordingSettingsSchema }),
);
const GET_RECAP = definePanelRoute('GET /api/system/stats/recap', recapSchema);
const GET_DIGEST = definePanelRoute('GET /api/system/stats/digest', digestSchema);
const GET_ROUTE_COUNTS = definePanelRoute('GET /api/system/stats/http', routeCountsSchema);

/** Routes that only some versions have. */
const OPTIONAL_ROUTES = {
  realtimeBandwidth: definePanelRoute('GET /api/bandwidth-stats/nodes/realtime', z.array(z.unknown())),
  nodeIntegrations: definePanelRoute(
    'GET /api/node-integrations',
    z.object({ nodeIntegrations: z.array(z.unknown()) }),
  ),
  sharedLists: definePanelRoute(
    'GET /api/node-plugins/shared-lists',
    z.object({ sharedLists: z.array(z.unknown()) }),
  ),
};

export type OptionalRoute = keyof typeof OPTIONAL_ROUTES;

export interface PanelRuntime {
  instances: number;
  youngestUptimeSeconds: number;
  worstEventLoopDelayMs: number;
}

/** The panel's version, configuration, health and aggregate statistics. */
@Injectable()
export class PanelSystemRepository {
  readonly version = new CachedValue(async () => (await this.remna.call(GET_METADATA)).version);
  readonly recordingSettings = new CachedValue(
    async () => (await this.remna.call(GET_CONFIGURATION)).service,
  );

  constructor(private readonly remna: RemnaClient) {}

  /** Null when no process has reported. */
  async getRuntime(): Promise<PanelRuntime | null> {
    const { runtimeMetrics: processes } = await this.remna.call(GET_HEALTH);
    if (processes.length === 0) return null;
    return {
      instances: processes.length,
      youngestUptimeSeconds: Math.round(Math.min(...processes.map(({ uptime }) => uptime))),
      worstEventLoopDelayMs: Math.round(
        Math.max(...processes.map(({ eventLoopDelayMs }) => eventLoopDelayMs ?? 0)),
      ),
    };
  }

  /**
   * The route keeps the rows of dead processes, so the worker's row is compared with the newest, which is on the
   * same clock. Null when the rows do not tell: a process started without INSTANCE_TYPE reports as `api`.
   */
  async isWorkerAlive(): Promise<boolean | null> {
    const { runtimeMetrics: processes } = await this.remna.call(GET_HEARTBEATS);
    if (processes.every(({ instanceType }) => instanceType === 'api')) return null;
    const newestMs = Math.max(...processes.map(({ timestamp }) => timestamp));
    return processes.some(
      ({ instanceType, timestamp }) =>
        instanceType === 'processor' && newestMs - timestamp < HEARTBEAT_TIMEOUT_MS,
    );
  }

  async probeRoute(name: OptionalRoute): Promise<void> {
    await this.remna.call<unknown>(OPTIONAL_ROUTES[name]);
  }

  getRecap(): Promise<Recap> {
    return this.remna.call(GET_RECAP);
  }

  /** `start` and `end` are date-times; `end` is exclusive. */
  getDigest(period: { start: string; end: string }): Promise<Digest> {
    return this.remna.call(GET_DIGEST, { query: period });
  }

  /** Sorted by request count, descending. */
  getRouteCounts(): Promise<RouteCounts> {
    return this.remna.call(GET_ROUTE_COUNTS);
  }
}

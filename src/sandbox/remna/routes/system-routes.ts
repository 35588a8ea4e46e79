import type { SandboxClock } from '../../clock.js';
import { MIB } from '../../units.js';
import type { PanelRouter } from '../http/panel-router.js';
import type { PanelState } from '../panel-state.js';
import { SUBSCRIPTION_DOMAIN } from '../users/user-credentials.js';

const UPTIME_AT_START_SECONDS = 5 * 86_400;
const PROCESS_TYPES = ['api', 'scheduler', 'processor'];
const ADMIN_ONLY_PATHS = ['/tokens', '/tokens/scopes', '/remnawave-settings'];

const METADATA = {
  version: '3.3.2',
  build: { time: '2026-01-01T00:00:00Z', number: '0' },
  git: {
    backend: { commitSha: '0000000', branch: 'main', commitUrl: 'https://git.example.com/backend/0000000' },
    frontend: { commitSha: '0000000', commitUrl: 'https://git.example.com/frontend/0000000' },
  },
};

const CONFIGURATION = {
  notifications: {
    webhook: false,
    bandwidthUsage: null,
    notConnectedAfter: null,
    expirationNotifications: null,
  },
  misc: { shortUuidLength: 16, userUsageIgnoreBelowBytes: 0, subPublicDomain: SUBSCRIPTION_DOMAIN },
};

export function registerSystemRoutes(
  router: PanelRouter,
  { clock, featureFlags, stoppedProcesses }: PanelState,
): void {
  router.registerRoute({ method: 'get', path: '/system/metadata', scope: 'system:metadata' }, () => METADATA);
  router.registerRoute(
    { method: 'get', path: '/system/configuration', scope: 'system:configuration' },
    () => ({
      ...CONFIGURATION,
      service: { ...featureFlags, exportToRedisStream: false },
    }),
  );
  router.registerRoute({ method: 'get', path: '/system/health', scope: 'system:remnawave-health' }, () => ({
    runtimeMetrics: PROCESS_TYPES.map((type, index) => ({
      ...renderProcessMetrics(type, 100 + index, clock),
      timestamp: stoppedProcesses.get(type) ?? clock.now(),
    })),
  }));
  for (const path of ADMIN_ONLY_PATHS) router.registerAdminRoute(path);
}

function renderProcessMetrics(instanceType: string, pid: number, clock: SandboxClock): object {
  return {
    rss: 300 * MIB,
    heapUsed: 125 * MIB,
    heapTotal: 240 * MIB,
    external: 8 * MIB,
    arrayBuffers: 2 * MIB,
    eventLoopDelayMs: 0.12,
    eventLoopP99Ms: 1.9,
    activeHandles: 40,
    uptime: UPTIME_AT_START_SECONDS + (clock.now() - clock.startedAt) / 1000,
    pid,
    instanceId: '0',
    instanceType,
  };
}

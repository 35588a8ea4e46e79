import { Injectable, Logger } from '@nestjs/common';
import { TimeoutError, withTimeout } from 'es-toolkit';
import { LRUCache } from 'lru-cache';
import { HetznerServerRepository } from '../../hetzner/api/server.repository.js';
import { ApprovalService } from '../../plan/approval/approval.service.js';
import { UnclosedAttempts } from '../../plan/apply/unclosed-attempts.js';
import { PanelUserRepository } from '../../remna/api/panel-user.repository.js';
import { Settings } from '../../settings/settings.js';
import type { Backend } from '../../settings/variables.js';
import { TaskRepository } from '../../shm/api/task.repository.js';
import { StoreError } from '../../store/store-errors.js';
import { Store } from '../../store/store.js';
import { CallScope } from '../../upstream/call-scope.js';
import { UpstreamError } from '../../upstream/upstream-error.js';

export interface HealthStatus {
  up: boolean;
  /** A code, never upstream text or a host. */
  reason?: string;
}

export interface StoreStatus extends HealthStatus {
  plans?: { waiting: number; ready: number };
  unclosed?: number;
}

/** Below Prometheus's default scrape timeout. */
const PROBE_TIMEOUT_MS = 5000;
/** The minimum interval between two probes of one backend. */
const BACKEND_TTL_MS = 30_000;
const STORE_TTL_MS = 1000;

/** The cached status of the backends and the store, for the health report and the metrics. */
@Injectable()
export class DependencyHealth {
  private readonly backendStatuses: LRUCache<Backend, HealthStatus>;
  private readonly storeStatus = new LRUCache<'store', StoreStatus>({
    max: 1,
    ttl: STORE_TTL_MS,
    fetchMethod: () => withTimeout(() => this.probeStore(), PROBE_TIMEOUT_MS).catch(toDownStatus),
  });

  constructor(
    private readonly settings: Settings,
    private readonly state: Store,
    private readonly approvals: ApprovalService,
    private readonly attempts: UnclosedAttempts,
    spool: TaskRepository,
    panelUsers: PanelUserRepository,
    servers: HetznerServerRepository,
  ) {
    // One small read each, which needs valid credentials and only the narrowest useful scope.
    const probes: Record<Backend, () => Promise<unknown>> = {
      shm: () => spool.countByStatus(),
      remna: () => panelUsers.findByUsernames(['-']),
      hetzner: () => servers.listServers({ page: 1, per_page: 1 }),
    };
    this.backendStatuses = new LRUCache({
      max: Object.keys(probes).length,
      ttl: BACKEND_TTL_MS,
      fetchMethod: (backend) =>
        CallScope.runInScope({ timeoutMs: PROBE_TIMEOUT_MS }, probes[backend]).then(
          () => ({ up: true }),
          toDownStatus,
        ),
    });
  }

  getBackendStatuses(): Promise<[Backend, HealthStatus][]> {
    return Promise.all(
      this.settings.backends.map(async (backend): Promise<[Backend, HealthStatus]> => [
        backend,
        await this.backendStatuses.forceFetch(backend),
      ]),
    );
  }

  getStoreStatus(): Promise<StoreStatus> {
    return this.storeStatus.forceFetch('store');
  }

  private async probeStore(): Promise<StoreStatus> {
    // A full disk or a standby database can still be read.
    if (this.settings.values.HQ_MCP_MODE === 'rw') await this.state.assertWritable();
    const [plans, unclosed] = await Promise.all([
      this.approvals.countOpenPlans(),
      this.attempts.countAttempts(),
    ]);
    return { up: true, plans, unclosed };
  }
}

function toDownStatus(error: unknown): HealthStatus {
  if (error instanceof UpstreamError) return { up: false, reason: error.reason };
  if (error instanceof TimeoutError) return { up: false, reason: 'timeout' };
  if (!(error instanceof StoreError)) Logger.error(error, DependencyHealth.name);
  return { up: false, reason: error instanceof StoreError ? 'store_unavailable' : 'error' };
}

import { Injectable } from '@nestjs/common';
import { LRUCache } from 'lru-cache';
import { MINUTE_MS } from '../../common/time.js';
import { Settings } from '../../settings/settings.js';
import type { ReadContext, Warning } from '../../toolkit/read-context.js';
import { PrefixResolver, warnOfUnverifiedPrefix } from '../identity/link/prefix-resolver.js';
import { StoredLinkRepository } from '../identity/link/stored-link.repository.js';
import { HetznerProbe } from './hetzner-probe.js';
import { PanelProbe } from './panel-probe.js';
import type { PlatformReport } from './platform-report.schema.js';
import { ShmProbe } from './shm-probe.js';
import { TunnelProbe } from './tunnel-probe.js';

const CACHE_TTL_MS = 5 * MINUTE_MS;

/** Combines the probes of all systems, and caches a report in which no source failed. */
@Injectable()
export class PlatformProbe {
  private readonly cache = new LRUCache<'last', { report: PlatformReport; warnings: Warning[] }>({
    max: 1,
    ttl: CACHE_TTL_MS,
  });

  constructor(
    private readonly settings: Settings,
    private readonly shmProbe: ShmProbe,
    private readonly panelProbe: PanelProbe,
    private readonly hetznerProbe: HetznerProbe,
    private readonly tunnelProbe: TunnelProbe,
    private readonly prefixResolver: PrefixResolver,
    private readonly storedLinks: StoredLinkRepository,
  ) {}

  async probePlatform(context: ReadContext, { refresh }: { refresh: boolean }): Promise<PlatformReport> {
    const last = refresh ? undefined : this.cache.get('last');
    if (last) {
      context.warnings.push(...last.warnings);
      return { ...last.report, cached: true };
    }

    const [shm, remna, hetzner, link, tunnels] = await Promise.all([
      this.shmProbe.probeSystem(context),
      this.panelProbe.probeSystem(context),
      this.hetznerProbe.probeHetzner(context),
      this.probePrefixes(context),
      this.tunnelProbe.probeTunnels(),
    ]);
    const missingBackends = (['shm', 'remna'] as const).filter(
      (backend) => !this.settings.hasBackend(backend),
    );
    if (missingBackends.length > 0)
      context.addWarning(
        'backend_not_configured',
        `Not configured, so its tools are not listed: ${missingBackends.join(', ')}.`,
      );
    const capabilities = { ...shm.capabilities, ...remna.capabilities, ...tunnels };
    const report = {
      checkedAt: new Date().toISOString(),
      cached: false,
      shm: shm.report,
      remna: remna.report,
      hetzner,
      link,
      capabilities,
    };

    // An outage is not cached, so that recovery shows immediately.
    this.cache.set(
      'last',
      context.degraded.length === 0 ? { report, warnings: [...context.warnings] } : undefined,
    );
    return report;
  }

  private async probePrefixes(context: ReadContext): Promise<PlatformReport['link']> {
    if (!this.settings.hasBackend('shm') || !this.settings.hasBackend('remna')) return null;
    const { value } = await context.readSource(
      'the name prefix',
      Promise.all([
        this.prefixResolver.getUsernameMapper(),
        this.prefixResolver.verifyInPanel(),
        this.storedLinks.getStorageKeys(),
      ]),
    );
    if (!value) return null;
    const [{ panelPrefixes, source }, { verified, suggested }, { configuredPrefixes }] = value;
    const [storagePrefix = ''] = configuredPrefixes;
    if (!verified) warnOfUnverifiedPrefix(context, 'panel', suggested);
    return { panelPrefixes: [...panelPrefixes], storagePrefix, source, verified, suggested };
  }
}

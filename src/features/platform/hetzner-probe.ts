import { Injectable } from '@nestjs/common';
import { HetznerServerRepository } from '../../hetzner/api/server.repository.js';
import { Settings } from '../../settings/settings.js';
import type { ReadContext } from '../../toolkit/index.js';
import { CallScope } from '../../upstream/call-scope.js';
import type { Reachability } from './platform-report.schema.js';
import { NOT_CONFIGURED, toReachability } from './probe-result.js';

/** Hetzner's reads are retried until the deadline, so the probe gets only a fraction of it. */
const DEADLINE_SHARE = 0.2;

@Injectable()
export class HetznerProbe {
  constructor(
    private readonly settings: Settings,
    private readonly servers: HetznerServerRepository,
  ) {}

  async probeHetzner(context: ReadContext): Promise<Reachability> {
    if (!this.settings.hasBackend('hetzner')) return NOT_CONFIGURED;
    const request = CallScope.runWithTimeFraction(DEADLINE_SHARE, () =>
      this.servers.listServers({ page: 1, per_page: 1 }),
    );
    return toReachability(context, 'Hetzner', await context.readSource("Hetzner's state", request));
  }
}

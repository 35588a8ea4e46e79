import { Injectable } from '@nestjs/common';
import { normalizeAddress } from '../../common/addresses.js';
import { Settings } from '../../settings/settings.js';
import { isPortOpen } from '../../upstream/tcp-probe.js';
import type { Capability } from './platform-report.schema.js';

type SocketAddress = { hostname: string; port: number | string };

@Injectable()
export class TunnelProbe {
  constructor(private readonly settings: Settings) {}

  /** A database's URL takes precedence over its tunnel's port. */
  async probeTunnels(): Promise<Record<string, Capability>> {
    const { values } = this.settings;
    const getTunnelAddress = (port?: number): SocketAddress | undefined =>
      port ? { hostname: values.HQ_MCP_TUNNEL_HOST, port } : undefined;
    const abuseUrl = URL.parse(values.HQ_MCP_TUNNEL_ABUSE_URL ?? '');
    const [mysql, postgres, abuse] = await Promise.all([
      probePort(values.HQ_MCP_MYSQL_URL?.address ?? getTunnelAddress(values.HQ_MCP_TUNNEL_MYSQL_PORT)),
      probePort(values.HQ_MCP_POSTGRES_URL?.address ?? getTunnelAddress(values.HQ_MCP_TUNNEL_PG_PORT)),
      probePort(
        abuseUrl && {
          hostname: abuseUrl.hostname,
          port: abuseUrl.port || (abuseUrl.protocol === 'https:' ? 443 : 80),
        },
      ),
    ]);
    return { 'tunnel.mysql': mysql, 'tunnel.postgres': postgres, 'tunnel.abuse': abuse };
  }
}

/** Opens no connection unless `target` is configured. */
async function probePort(target: SocketAddress | null | undefined): Promise<Capability> {
  return target ? isPortOpen(normalizeAddress(target.hostname), Number(target.port)) : 'unknown';
}

import { Injectable, type OnApplicationShutdown } from '@nestjs/common';
import type { PanelNode } from '../../../remna/api/node.schema.js';
import type { HostRoute } from '../../../remna/domain/connectivity/host-routes.js';
import { Settings } from '../../../settings/settings.js';
import type { ReadContext } from '../../../toolkit/index.js';
import { BlackboxExporterClient } from './api/blackbox-exporter.client.js';
import { classifyReachability, formatProbeTarget, listProbeTargets } from './probe-rules.js';
import type { Reachability } from './reachability.schema.js';

/** Probes nodes from inside and outside the censored network. Targets are derived from the panel's hosts. */
@Injectable()
export class ProbeService implements OnApplicationShutdown {
  private readonly exporters: BlackboxExporterClient[];

  constructor(settings: Settings) {
    this.exporters = settings.values.HQ_MCP_PROBE_URLS.map(
      (endpoint) => new BlackboxExporterClient(endpoint, settings),
    );
  }

  get isConfigured(): boolean {
    return this.exporters.length > 0;
  }

  /** Null when there is no exporter, or the node has no host that can be probed. */
  probeNode(node: PanelNode, routes: HostRoute[], context: ReadContext): Promise<Reachability | null> {
    return this.probeTargets(listProbeTargets(node, routes), context);
  }

  /** For a replacement, whose address no host has yet. */
  probeNewAddress(address: string, ports: number[], context: ReadContext): Promise<Reachability | null> {
    return this.probeTargets(
      ports.map((port) => formatProbeTarget(address, port)),
      context,
    );
  }

  async onApplicationShutdown(): Promise<void> {
    await Promise.all(this.exporters.map((exporter) => exporter.closePool()));
  }

  private async probeTargets(targets: string[], context: ReadContext): Promise<Reachability | null> {
    const probes = await Promise.all(
      targets.flatMap((target) =>
        this.exporters.map(async (exporter) => {
          const { name, vantage } = exporter;
          const read = await context.readSource(`the probes from ${name}`, exporter.probeTarget(target));
          return { target, from: name, vantage, reached: read.value ?? null };
        }),
      ),
    );
    return probes.length > 0 ? { state: classifyReachability(probes), probes } : null;
  }
}

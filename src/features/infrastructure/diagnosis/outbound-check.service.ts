import { Injectable } from '@nestjs/common';
import { FirewallRepository } from '../../../hetzner/api/firewall.repository.js';
import type { PanelNode } from '../../../remna/api/node.schema.js';
import { CachedValue } from '../../../upstream/cached-value.js';
import { listOutboundRules } from './firewall-access.js';
import { type ServerCheck, ServerCheckService } from './server-check.service.js';

/** Finds the nodes whose Hetzner firewalls close their outbound traffic. The panel shows them as connected. */
@Injectable()
export class OutboundCheckService {
  /** Most projects have no outbound rule, and then the check costs no request. */
  private readonly hasOutboundRules = new CachedValue(
    async () => listOutboundRules(await this.firewalls.listAll()).length > 0,
    60_000,
  );

  constructor(
    private readonly firewalls: FirewallRepository,
    private readonly serverChecks: ServerCheckService,
  ) {}

  async listBlockedNodes(nodes: PanelNode[]): Promise<ServerCheck[]> {
    if (nodes.length === 0 || !(await this.hasOutboundRules.getValue())) return [];
    return (await this.serverChecks.checkServers(nodes)).filter(({ outbound }) => outbound === 'closed');
  }
}

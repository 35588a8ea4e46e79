import { Injectable } from '@nestjs/common';
import { listBlockedAddresses, PlacementService } from '../../infrastructure/placement/placement.service.js';
import type { Finding } from '../finding.js';
import type { Check } from './check.js';

@Injectable()
export class BlockedServerCheck implements Check {
  readonly name = 'servers';
  readonly backends = ['hetzner'] as const;
  readonly cadence = 'light';

  constructor(private readonly placements: PlacementService) {}

  async listFindings(): Promise<Finding[]> {
    const { servers, floatingIps } = await this.placements.readProject();
    return servers.map((server) => {
      const { id, name } = server;
      const blockedAddresses = listBlockedAddresses(server, floatingIps);
      return {
        severity: 'critical',
        kind: 'servers_blocked',
        resource: { id: `server:${id}`, name },
        summary: 'Hetzner has blocked an address of a server for abuse. Reply to its abuse notice.',
        count: Number(blockedAddresses.length > 0),
        examples: [{ id, name, blockedAddresses }],
        calls: [{ tool: 'hcloud_get_server', arguments: { id }, why: 'See the server' }],
      };
    });
  }
}

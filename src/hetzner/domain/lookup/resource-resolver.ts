import { Injectable } from '@nestjs/common';
import { ToolError } from '../../../toolkit/index.js';
import { FirewallRepository } from '../../api/firewall.repository.js';
import { type HetznerServer, HetznerServerRepository } from '../../api/server.repository.js';

/** Resolves ids and names in tool arguments, and throws `target_not_found` for a missing resource. */
@Injectable()
export class ResourceResolver {
  constructor(
    private readonly servers: HetznerServerRepository,
    private readonly firewalls: FirewallRepository,
  ) {}

  /** `id` takes precedence over `name`. */
  async requireServer({ id, name }: { id?: number; name?: string }): Promise<HetznerServer> {
    if (id !== undefined) return (await this.servers.findById(id)) ?? throwNotFound('server', { id });
    if (!name) throw new ToolError('invalid_input', 'id or name is required');
    return (await this.servers.findByName(name)) ?? throwNotFound('server', { name });
  }

  async requireFirewallId(name: string): Promise<number> {
    return (await this.firewalls.findByName(name))?.id ?? throwNotFound('firewall', { name });
  }
}

function throwNotFound(type: string, key: { id: number } | { name: string }): never {
  const condition = 'id' in key ? `id=${key.id}` : `name=${JSON.stringify(key.name)}`;
  throw new ToolError('target_not_found', `The Hetzner project has no ${type} with ${condition}`);
}

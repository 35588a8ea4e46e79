import { omit } from 'es-toolkit';
import * as z from 'zod';
import { requireExactlyOne, Tool, type ToolCall, type ToolHandler } from '../../toolkit/index.js';
import { SERVER } from '../api/server.repository.js';
import { ResourceResolver } from '../domain/lookup/resource-resolver.js';
import { HETZNER_TOOL } from '../domain/operations/tool-defaults.js';
import { declareWrapper } from '../domain/operations/wrapper-operations.js';
import { ServerSelectorInput } from './server.input.js';

const OUTPUT = z.lazy(() =>
  z.object({ server: SERVER.extend({ server_type: SERVER.shape.server_type.omit({ prices: true }) }) }),
);

@Tool({
  ...HETZNER_TOOL,
  ...declareWrapper('hcloud_get_server'),
  description:
    'A Hetzner server by id or exact name: state, addresses, firewalls, traffic, backups and protection.',
  input: ServerSelectorInput,
  output: OUTPUT,
})
export class GetServerTool implements ToolHandler<ServerSelectorInput> {
  constructor(private readonly resolver: ResourceResolver) {}

  async handleCall(input: ServerSelectorInput, call: ToolCall): Promise<z.infer<typeof OUTPUT>> {
    requireExactlyOne(input, 'id', 'name');
    const server = await this.resolver.requireServer(input);
    if (server.public_net.ipv4?.blocked || server.public_net.ipv6?.blocked)
      call.addWarning(
        'ip_blocked',
        `Hetzner has blocked an address of server ${server.id} for abuse.`,
        'Only Hetzner can unblock it; reply to its abuse notice.',
      );
    return { server: { ...server, server_type: omit(server.server_type, ['prices']) } };
  }
}

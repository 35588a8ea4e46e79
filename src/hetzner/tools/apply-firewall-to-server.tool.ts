import { WRITE_OUTPUT, WriteInput } from '../../plan/index.js';
import { Arg, argType, requireExactlyOne, Tool } from '../../toolkit/index.js';
import { ResourceResolver } from '../domain/lookup/resource-resolver.js';
import { HETZNER_TOOL } from '../domain/operations/tool-defaults.js';
import { declareWrapper, WRAPPER_OPERATIONS } from '../domain/operations/wrapper-operations.js';
import type { WriteRequest } from '../domain/state/change.js';
import { HetznerWriteTool } from '../domain/writes/hetzner-write-tool.js';

class ApplyFirewallInput extends WriteInput {
  @Arg(argType.strictId)
  server_id!: number;

  @Arg(argType.strictId, { optional: true })
  firewall_id?: number;

  @Arg(argType.text(), { optional: true })
  firewall_name?: string;
}

@Tool({
  ...HETZNER_TOOL,
  ...declareWrapper('hcloud_apply_firewall_to_server'),
  description:
    'Plan to put a Hetzner server behind a firewall, which drops inbound traffic that no rule allows.',
  input: ApplyFirewallInput,
  output: WRITE_OUTPUT,
  access: 'rw',
})
export class ApplyFirewallTool extends HetznerWriteTool<ApplyFirewallInput> {
  protected readonly operations = WRAPPER_OPERATIONS.hcloud_apply_firewall_to_server;

  constructor(private readonly resolver: ResourceResolver) {
    super();
  }

  protected async buildRequest(input: ApplyFirewallInput): Promise<WriteRequest> {
    requireExactlyOne(input, 'firewall_id', 'firewall_name');
    return {
      operation: 'firewall_apply_to_resources_action',
      params: { id: input.firewall_id ?? (await this.resolver.requireFirewallId(input.firewall_name ?? '')) },
      body: { apply_to: [{ type: 'server', server: { id: input.server_id } }] },
    };
  }
}

import { Arg, argType, Tool, type ToolCall, type ToolHandler } from '../../../toolkit/index.js';
import { CONFIG_AUDIT, type ConfigAudit } from '../../domain/config-audit/config-audit.schema.js';
import { ConfigAuditService } from '../../domain/config-audit/config-audit.service.js';

class NodeConfigAuditInput {
  @Arg(argType.uuid, { optional: true })
  profile_uuid?: string;

  @Arg(argType.uuid, { optional: true })
  node_uuid?: string;

  @Arg(argType.boolean)
  compare_computed = true;

  @Arg(argType.boolean)
  include_plugins = true;

  @Arg(argType.limit(40))
  limit = 20;

  @Arg(argType.offset)
  offset = 0;
}

@Tool({
  name: 'node_config_audit',
  description:
    'Xray profiles: their inbounds, nodes and plugins, and the sections that snippets change before nodes get them. No config values.',
  input: NodeConfigAuditInput,
  output: CONFIG_AUDIT,
  backends: ['remna'],
  toolset: 'fleet',
})
export class NodeConfigAuditTool implements ToolHandler<NodeConfigAuditInput> {
  constructor(private readonly audit: ConfigAuditService) {}

  handleCall(input: NodeConfigAuditInput, call: ToolCall): Promise<ConfigAudit> {
    return this.audit.auditConfigs(call, input);
  }
}

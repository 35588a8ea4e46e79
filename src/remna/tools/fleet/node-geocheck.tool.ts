import { isIP } from 'node:net';
import { Arg, argType, Tool, type ToolCall, ToolError, type ToolHandler } from '../../../toolkit/index.js';
import { type ArgumentRules, validateArguments } from '../../domain/action-arguments.js';
import { GEOCHECK, type Geocheck, GeocheckService } from '../../domain/nodes/geocheck.service.js';

class NodeGeocheckInput {
  @Arg(argType.oneOf(['start', 'result']))
  action!: 'start' | 'result';

  @Arg(argType.uuid, { optional: true })
  node_uuid?: string;

  @Arg(argType.text(), { optional: true, description: "Which of the node's addresses to check from" })
  ip?: string;

  @Arg(argType.text({ pattern: /^\w[\w.:@-]{0,31}$/ }), { optional: true })
  interface?: string;

  @Arg(argType.text({ pattern: /^[\w-]{1,64}$/ }), { optional: true })
  job_id?: string;
}

const ACTION_ARGUMENTS: Record<NodeGeocheckInput['action'], ArgumentRules<NodeGeocheckInput>> = {
  start: { required: ['node_uuid'], optional: ['ip', 'interface'] },
  result: { required: ['job_id'] },
};

@Tool({
  name: 'node_geocheck',
  description:
    "A node's geolocation and connectivity. Start with node_uuid; get the result by job_id within 15 minutes. Panel 3.3+.",
  input: NodeGeocheckInput,
  output: GEOCHECK,
  backends: ['remna'],
  toolset: 'fleet',
})
export class NodeGeocheckTool implements ToolHandler<NodeGeocheckInput> {
  constructor(private readonly geochecks: GeocheckService) {}

  handleCall(input: NodeGeocheckInput, call: ToolCall): Promise<Geocheck> {
    const { action, job_id = '', node_uuid = '', ip } = input;
    validateArguments(input, ACTION_ARGUMENTS[action]);
    if (action === 'result') return this.geochecks.readResult(call, job_id);

    if (ip && input.interface)
      throw new ToolError(
        'invalid_input',
        `ip=${JSON.stringify(ip)} and interface=${input.interface} are mutually exclusive`,
      );
    if (ip && !isIP(ip))
      throw new ToolError('invalid_input', `ip=${JSON.stringify(ip)} is not an IP address`);
    return this.geochecks.startCheck(call, node_uuid, { ip, interface: input.interface });
  }
}

import { Arg, argType, Tool, type ToolCall, type ToolHandler } from '../../../toolkit/index.js';
import { PlatformProbe } from '../platform-probe.js';
import { PLATFORM_REPORT, type PlatformReport } from '../platform-report.schema.js';

class PlatformProbeInput {
  @Arg(argType.boolean, { description: 'Skip the 5-minute cache' })
  refresh = false;
}

@Tool({
  name: 'platform_probe',
  description:
    'Which systems are configured and reachable, their versions and capabilities, and whether the name prefix links them.',
  input: PlatformProbeInput,
  output: PLATFORM_REPORT,
  backends: [['shm', 'remna', 'hetzner']],
  toolset: 'support',
  bots: 'concerns-no-customer',
})
export class PlatformProbeTool implements ToolHandler<PlatformProbeInput> {
  constructor(private readonly probe: PlatformProbe) {}

  handleCall(input: PlatformProbeInput, call: ToolCall): Promise<PlatformReport> {
    return this.probe.probePlatform(call, input);
  }
}

import { FreshArg } from '../../../read-model/index.js';
import { Tool, type ToolCall, type ToolHandler } from '../../../toolkit/index.js';
import { ToolAccess } from '../../../toolkit/tool-access.js';
import { type Digest, DIGEST } from '../digest/digest.schema.js';
import { DigestService } from '../digest/digest.service.js';

class OpsDigestInput {
  @FreshArg()
  fresh = false;
}

@Tool({
  name: 'ops_digest',
  description:
    'What needs attention now, worst first, each with its next call: nodes down or blocked, stuck provisioning, billing and access mismatches, expiring services.',
  input: OpsDigestInput,
  output: DIGEST,
  backends: [['shm', 'remna', 'hetzner']],
  toolset: 'reports',
})
export class OpsDigestTool implements ToolHandler<OpsDigestInput> {
  constructor(
    private readonly digests: DigestService,
    private readonly access: ToolAccess,
  ) {}

  handleCall({ fresh }: OpsDigestInput, call: ToolCall): Promise<Digest> {
    return this.digests.buildDigest({ fresh }, (tool) => this.access.isAllowed(call.caller, tool), call);
  }
}

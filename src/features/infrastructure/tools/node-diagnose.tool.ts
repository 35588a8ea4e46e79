import type * as z from 'zod';
import { Arg, argType, Tool, type ToolCall, type ToolHandler } from '../../../toolkit/index.js';
import { ToolAccess } from '../../../toolkit/tool-access.js';
import { NODE_DIAGNOSIS_RESULT } from '../diagnosis/node-diagnosis.schema.js';
import { NodeDiagnosisService } from '../diagnosis/node-diagnosis.service.js';

class NodeDiagnoseInput {
  @Arg(argType.text(), { description: 'Name, uuid or address' })
  node!: string;
}

@Tool({
  name: 'node_diagnose',
  description:
    'Why a node is down or empty, and the repair: server off, IP blocked, firewall, agent, no host, traffic limit.',
  input: NodeDiagnoseInput,
  output: NODE_DIAGNOSIS_RESULT,
  backends: ['remna'],
  toolset: 'fleet',
})
export class NodeDiagnoseTool implements ToolHandler<NodeDiagnoseInput> {
  constructor(
    private readonly diagnosis: NodeDiagnosisService,
    private readonly access: ToolAccess,
  ) {}

  handleCall({ node }: NodeDiagnoseInput, call: ToolCall): Promise<z.infer<typeof NODE_DIAGNOSIS_RESULT>> {
    const canCreateFirewall = this.access.isAllowed(call.caller, 'hcloud_create_firewall');
    return this.diagnosis.diagnoseNode(node, canCreateFirewall, call);
  }
}

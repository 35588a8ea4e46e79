import { Tool, type ToolCall, type ToolHandler } from '../../../toolkit/index.js';
import { IdentifierInput } from '../../identity/tools/identifier.input.js';
import { ClientDiagnoser } from '../diagnosis/client-diagnoser.js';
import { CLIENT_DIAGNOSIS, type ClientDiagnosis } from '../diagnosis/client-diagnosis.schema.js';

@Tool({
  name: 'client_diagnose',
  description:
    'Start here for any support case. From any identifier to a verdict, its evidence and the next call: follows payment, service, provisioning, panel account, device limit and nodes. An ambiguous identifier returns the candidates.',
  input: IdentifierInput,
  output: CLIENT_DIAGNOSIS,
  backends: ['shm', 'remna'],
  toolset: 'support',
  bots: { search: ['query'] },
})
export class ClientDiagnoseTool implements ToolHandler<IdentifierInput> {
  constructor(private readonly diagnoser: ClientDiagnoser) {}

  handleCall({ query }: IdentifierInput, call: ToolCall): Promise<ClientDiagnosis> {
    return this.diagnoser.diagnoseClient(call, query, { profile: call.caller.profile });
  }
}

import { Arg, argType, Tool, type ToolCall, type ToolHandler } from '../../../toolkit/index.js';
import { DEFAULT_STUCK_MINUTES } from '../diagnosis/provisioning-diagnoser.js';
import { PROVISIONING_REPORT, type ProvisioningReport } from '../diagnosis/provisioning-report.schema.js';
import { ProvisioningReporter } from '../diagnosis/provisioning-reporter.js';

class ProvisioningDiagnoseInput {
  @Arg(argType.id)
  shm_user_id!: number;

  @Arg(argType.id, { optional: true })
  user_service_id?: number;

  @Arg(argType.id, { description: 'Age at which a task that never ran counts as stuck' })
  stuck_minutes = DEFAULT_STUCK_MINUTES;
}

@Tool({
  name: 'provisioning_diagnose',
  description:
    "Why a client's paid service has no working config: a verdict for each service, with its SHM tasks, stored link and panel account.",
  input: ProvisioningDiagnoseInput,
  output: PROVISIONING_REPORT,
  backends: ['shm', 'remna'],
  toolset: 'support',
  bots: { client: 'shm_user_id' },
})
export class ProvisioningDiagnoseTool implements ToolHandler<ProvisioningDiagnoseInput> {
  constructor(private readonly reporter: ProvisioningReporter) {}

  handleCall(
    { shm_user_id, user_service_id, stuck_minutes }: ProvisioningDiagnoseInput,
    call: ToolCall,
  ): Promise<ProvisioningReport> {
    return this.reporter.buildReport(call, {
      userId: shm_user_id,
      userServiceId: user_service_id,
      stuckMinutes: stuck_minutes,
    });
  }
}

import type { JobCapability } from '../../../jobs/index.js';
import { type Attempt, type VerificationResult, WRITE_OUTPUT, WriteTool } from '../../../plan/index.js';
import { Tool } from '../../../toolkit/index.js';
import { SERVICE_WRITES } from '../../api/service.repository.js';
import { LifecycleDraftService } from '../../domain/lifecycle/lifecycle-draft.service.js';
import type { ServiceChange, ServiceWriteResponse } from '../../domain/lifecycle/service-change.js';
import { ServiceVerificationService } from '../../domain/lifecycle/service-verification.service.js';
import { ServiceWriteService } from '../../domain/lifecycle/service-write.service.js';
import type { ServiceDraft } from '../../domain/lifecycle/step-draft.js';
import { parseLifecycleRequest, ServiceLifecycleInput } from './service-lifecycle.input.js';

const DEFERRED_ACTIONS = new Set(['schedule_change', 'cancel_scheduled_change']);

@Tool({
  name: 'service_lifecycle',
  description:
    "Plan ordering (give), billing now (touch), stopping, activating or deleting a client's SHM service, changing its tariff, or setting what happens at expiry. Charges and refunds the client.",
  input: ServiceLifecycleInput,
  output: WRITE_OUTPUT,
  backends: ['shm'],
  toolset: 'billing',
  access: 'rw',
})
export class ServiceLifecycleTool extends WriteTool<
  ServiceLifecycleInput,
  ServiceChange,
  ServiceWriteResponse
> {
  readonly writes = SERVICE_WRITES;
  readonly job: JobCapability<ServiceLifecycleInput> = {
    unit: 'service',
    toArguments: ([{ id, shm_user_id }]) => ({ user_id: shm_user_id ?? 0, user_service_id: id }),
    // Each member is priced against the same balance, which an earlier step for that client may spend.
    reviewJob: ({ action }) => ({
      approvalReasons: DEFERRED_ACTIONS.has(action)
        ? []
        : [`It applies action=${action} to a whole segment.`],
    }),
  };

  constructor(
    private readonly drafts: LifecycleDraftService,
    private readonly writer: ServiceWriteService,
    private readonly verifier: ServiceVerificationService,
  ) {
    super();
  }

  async draftChange(input: ServiceLifecycleInput): Promise<ServiceDraft> {
    return this.drafts.draftAction(parseLifecycleRequest(input));
  }

  performWrite(attempt: Attempt<ServiceChange>): Promise<ServiceWriteResponse> {
    return this.writer.sendChange(attempt);
  }

  verifyWrite(attempt: Attempt<ServiceChange, ServiceWriteResponse>): Promise<VerificationResult> {
    return this.verifier.verifyChange(attempt);
  }

  draftUndo({ change }: Attempt<ServiceChange>): Promise<ServiceDraft> {
    return this.drafts.draftUndo(change);
  }
}

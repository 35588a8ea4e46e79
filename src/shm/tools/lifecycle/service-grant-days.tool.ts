import type { JobCapability } from '../../../jobs/index.js';
import {
  type Attempt,
  type Draft,
  type VerificationResult,
  WRITE_OUTPUT,
  WriteInput,
  WriteTool,
} from '../../../plan/index.js';
import { Arg, argType, Tool } from '../../../toolkit/index.js';
import { CREATE_WITHDRAWAL } from '../../api/withdrawal.repository.js';
import { FreePeriodService, type Grant } from '../../domain/lifecycle/free-period.service.js';
import { GrantDraftService } from '../../domain/lifecycle/grant-draft.service.js';

class ServiceGrantDaysInput extends WriteInput {
  @Arg(argType.listOf(argType.id, { min: 1, max: 500 }))
  user_service_ids!: number[];

  // SHM's notation has two digits for days.
  @Arg(argType.integer({ min: 1, max: 99 }))
  days!: number;

  @Arg(argType.id, { optional: true, description: 'Must own them all' })
  user_id?: number;

  @Arg(argType.boolean, { optional: true })
  allow_duplicate?: boolean;
}

@Tool({
  name: 'service_grant_days',
  description:
    'Plan free days for active SHM services: a zero-cost period that starts at expiry, so billing and panel agree.',
  input: ServiceGrantDaysInput,
  output: WRITE_OUTPUT,
  backends: ['shm'],
  toolset: 'billing',
  access: 'rw',
})
export class ServiceGrantDaysTool extends WriteTool<ServiceGrantDaysInput, Grant, void> {
  readonly writes = [CREATE_WITHDRAWAL];
  readonly job: JobCapability<ServiceGrantDaysInput, Grant> = {
    unit: 'service',
    toArguments: (members) => ({ user_service_ids: members.map(({ id }) => id) }),
    group: {
      maxSize: 100,
      writesSeparately: true,
      selectChange: ({ days, periods }, members) => ({
        days,
        periods: periods.filter(({ terms }) => members.some(({ id }) => id === terms.user_service_id)),
      }),
    },
  };

  constructor(
    private readonly drafts: GrantDraftService,
    private readonly periods: FreePeriodService,
  ) {
    super();
  }

  draftChange(input: ServiceGrantDaysInput): Promise<Draft<Grant>> {
    return this.drafts.draftGrant(input);
  }

  performWrite({ change }: Attempt<Grant>): Promise<void> {
    return this.periods.queuePeriods(change);
  }

  verifyWrite({ change }: Attempt<Grant>): Promise<VerificationResult> {
    return this.periods.verifyGrant(change);
  }
}

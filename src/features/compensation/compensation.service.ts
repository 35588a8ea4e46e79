import { Injectable } from '@nestjs/common';
import { Decimal } from 'decimal.js';
import { formatDateTime, isAfter, parseDateTime } from '../../common/time.js';
import type { SegmentStep } from '../../jobs/members/segment-job.js';
import { SegmentJobs } from '../../jobs/members/segment-jobs.js';
import type { JobPlanOutput } from '../../plan/write-output.js';
import { ShmClient } from '../../shm/api/shm.client.js';
import { computeHoursCost } from '../../shm/domain/billing/model/pricing.js';
import { ServiceWithdrawalsService } from '../../shm/domain/billing/service-withdrawals.service.js';
import { type ToolCall, ToolError } from '../../toolkit/index.js';
import { AffectedServiceFinder } from './affected-service-finder.js';
import { parseOutagePeriod } from './outage-period.js';

export interface CompensationRequest {
  node: string;
  from: string;
  to: string;
  days: number;
  message?: string;
}

/** Plans the job that compensates an outage: free days, else a bonus of their value, and then a message. */
@Injectable()
export class CompensationService {
  constructor(
    private readonly shm: ShmClient,
    private readonly finder: AffectedServiceFinder,
    private readonly billedServices: ServiceWithdrawalsService,
    private readonly jobs: SegmentJobs,
  ) {}

  async createPlan(request: CompensationRequest, call: ToolCall): Promise<JobPlanOutput> {
    const period = parseOutagePeriod(request, await this.shm.resolveZone());
    const { node, segmentId, usage } = await this.finder.findServices(request.node, period, call);
    const outage = { node: node.name, from: formatDateTime(period.from), to: formatDateTime(period.to) };
    const onceKeys = period.dayKeys.map((day) => `outage:${node.uuid}:${day}`);
    const input = { ...request, ...outage };
    return this.jobs.createPlan(call, {
      input,
      segmentId,
      steps: buildSteps(input, onceKeys),
      preview: { outage, usage },
    });
  }

  /** What `days` cost the client in the service's last paid period. A `ToolError` leaves the service out. */
  async computeBonus({ from, days }: CompensationRequest, userServiceId: number): Promise<number> {
    const [[service], zone] = await Promise.all([
      this.billedServices.listByIds([userServiceId]),
      this.shm.resolveZone(),
    ]);
    const paid = service?.withdrawals.findLast(
      ({ withdraw_date, withdraw_id }) => withdraw_date && withdraw_id <= (service.withdraw_id ?? Infinity),
    );
    if (!service || !paid) throw createExclusion('has no paid period');
    if (service.expire && isAfter(parseDateTime(from), parseDateTime(service.expire, zone)))
      throw createExclusion('ended before the outage');
    const cost = new Decimal(paid.cost)
      .times(paid.qnt)
      .times(100 - paid.discount)
      .div(100);
    const amount = computeHoursCost(cost, service, days * 24);
    if (!amount || amount < 0) throw createExclusion('has no price for its days');
    return amount;
  }
}

/** `onceKeys` identify a repeat, so an equal grant for another outage or another service is no duplicate. */
function buildSteps(
  { node, from, days, message }: CompensationRequest,
  onceKeys: string[],
): [SegmentStep, ...SegmentStep[]] {
  const steps: [SegmentStep, ...SegmentStep[]] = [
    { tool: 'service_grant_days', arguments: { days, allow_duplicate: true }, onceKeys },
    {
      tool: 'billing_adjust',
      arguments: { kind: 'bonus', comment: `Outage of ${node}, ${from.slice(0, 10)}`, allow_duplicate: true },
      unit: 'service',
      runsIf: 'earlier_left_out',
      hasMemberArguments: true,
      onceKeys,
    },
  ];
  if (message !== undefined)
    steps.push({
      tool: 'client_message',
      arguments: { kind: 'service', text: message, allow_duplicate: true },
      // For a service, its once keys would be those of the grant.
      unit: 'client',
      onceKeys,
    });
  return steps;
}

/** The plan counts the services by this text. */
function createExclusion(predicate: string): ToolError {
  return new ToolError('precondition_failed', `the service ${predicate}`);
}

import { Injectable } from '@nestjs/common';
import { pick } from 'es-toolkit';
import { InfraBillingRepository } from '../../../remna/api/infra-billing.repository.js';
import { skipIfScopeDenied } from '../../../remna/domain/connectivity/optional-check.js';
import { isOverdue } from '../../infrastructure/costs/billing-findings.js';
import type { Finding } from '../finding.js';
import type { Check, CheckContext } from './check.js';

const OPTIONAL_CHECK = { subject: 'whether a hosting bill is overdue', scope: 'infra-billing:read' };

@Injectable()
export class HostingBillCheck implements Check {
  readonly name = 'hostingBills';
  readonly backends = ['remna'] as const;
  readonly cadence = 'heavy';

  constructor(private readonly billing: InfraBillingRepository) {}

  async listFindings(context: CheckContext): Promise<Finding[]> {
    const schedule = await skipIfScopeDenied(context, OPTIONAL_CHECK, this.billing.getSchedule());
    if (!schedule) context.markUndetermined();
    return (schedule?.billingNodes ?? []).filter(isOverdue).map((server) => ({
      severity: 'warning',
      kind: 'hosting_bills_overdue',
      resource: { id: `hosting_bill:${server.uuid}`, name: server.name ?? server.providerName },
      summary: 'A hosting bill that is entered in the panel is overdue.',
      count: 1,
      examples: [pick(server, ['name', 'providerName', 'nextBillingAt'])],
      calls: [{ tool: 'infra_costs', arguments: {}, why: 'See the provider and its bills' }],
    }));
  }
}

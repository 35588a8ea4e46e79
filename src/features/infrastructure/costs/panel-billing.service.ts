import { Injectable } from '@nestjs/common';
import { Decimal } from 'decimal.js';
import {
  type Bill,
  type BillingSchedule,
  InfraBillingRepository,
} from '../../../remna/api/infra-billing.repository.js';
import { NodeRepository } from '../../../remna/api/node.repository.js';
import { readHistoryPage } from '../../../remna/domain/history/history-page.js';
import { parseDateRange, type Read, type ReadContext, toPaging } from '../../../toolkit/index.js';
import type { Page, PageRequest } from '../../../upstream/page.js';
import { findBillingProblems, isOverdue } from '../costs/billing-findings.js';
import type { PanelBillingReport } from './panel-billing.schema.js';

type BillQuery = PageRequest & { from?: string; to?: string };

/** Reports the hosting bills that the operator has entered in the panel. */
@Injectable()
export class PanelBillingService {
  constructor(
    private readonly billing: InfraBillingRepository,
    private readonly nodes: NodeRepository,
  ) {}

  async buildReport(query: BillQuery, context: ReadContext): Promise<PanelBillingReport> {
    const [providers, schedule, bills, nodes] = await Promise.all([
      context.readSource('providers', this.billing.listProviders()),
      context.readSource('billed nodes and totals', this.billing.getSchedule()),
      context.readSource('the bills', this.listBills(query)),
      context.readSource('idle and unbilled nodes', this.nodes.listNodes()),
    ]);
    const availability = classifyAvailability([providers, schedule, bills]);
    const configured = providers.ok ? providers.value.length > 0 : null;
    const findings = findBillingProblems(schedule.value?.billingNodes, nodes.value);

    if (availability === 'absent')
      context.addWarning('infra_billing_absent', 'This panel has no infra-billing API.');
    if (configured === false)
      context.addWarning(
        'infra_billing_unconfigured',
        'No provider is entered in the panel, so the spend is unknown, not zero.',
      );
    if (findings.billedNodesIdle?.length)
      context.addWarning(
        'billed_node_idle',
        'Some billed nodes have no online users, which is expected for a relay or a standby.',
      );

    return {
      availability,
      configured,
      findings,
      suppressed: Object.entries(findings)
        .filter(([, rows]) => rows === null)
        .map(([finding]) => ({ finding, reason: 'A source list could not be read.' })),
      counts: {
        providers: providers.value?.length ?? null,
        billingNodes: schedule.value?.billingNodes.length ?? null,
        panelNodes: nodes.value?.length ?? null,
      },
      providers: providers.value ?? null,
      ...summarizeSchedule(schedule.value),
      history: bills.ok ? summarizeHistory(bills.value, query) : null,
    };
  }

  private listBills({ from, to, limit, offset }: BillQuery): Promise<Page<Bill>> {
    return readHistoryPage<Bill>(
      {
        listPage: (pageRequest) => this.billing.listBills(pageRequest),
        listSince: (time) => this.billing.listBillsSince(time),
        getTimestamp: ({ billedAt }) => billedAt,
      },
      parseDateRange({ from, to }, 'UTC'),
      { limit, offset },
    );
  }
}

function classifyAvailability(reads: Read<unknown>[]): PanelBillingReport['availability'] {
  if (reads.some(({ ok }) => ok)) return 'present';
  return reads.every((read) => !read.ok && read.error.reason === 'route_absent') ? 'absent' : 'unknown';
}

function summarizeSchedule(
  schedule: BillingSchedule | undefined,
): Pick<PanelBillingReport, 'stats' | 'billingNodes' | 'availableForBilling'> {
  return {
    stats: schedule?.stats ?? null,
    billingNodes: schedule?.billingNodes.map((server) => ({ ...server, overdue: isOverdue(server) })) ?? null,
    availableForBilling: schedule?.availableBillingNodes ?? null,
  };
}

function summarizeHistory(page: Page<Bill>, pageRequest: PageRequest): PanelBillingReport['history'] {
  const windowTotal = Decimal.sum(0, ...page.rows.map(({ amount }) => amount)).toNumber();
  return { windowTotal, ...toPaging(page, pageRequest), records: page.rows };
}

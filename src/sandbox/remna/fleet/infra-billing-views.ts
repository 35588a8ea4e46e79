import { omit, round, sumBy } from 'es-toolkit';
import { formatIsoTime } from '../iso-time.js';
import type { Bill, InfraProvider } from './fleet-records.js';
import type { Fleet } from './fleet.js';
import { renderNodeSummary } from './node-view.js';

export function renderProvider(provider: InfraProvider, fleet: Fleet): object {
  const isProviderRecord = ({ providerUuid }: { providerUuid: string }): boolean =>
    providerUuid === provider.uuid;
  const bills = fleet.bills.filter(isProviderRecord);
  return {
    ...renderProviderSummary(fleet, provider.uuid),
    createdAt: formatIsoTime(provider.createdAt),
    updatedAt: formatIsoTime(provider.createdAt),
    billingHistory: { totalAmount: sumBillAmounts(bills), totalBills: bills.length },
    billingNodes: fleet.billedServers.filter(isProviderRecord).map(({ name, nodeUuid }) => {
      const node = fleet.findNode(nodeUuid);
      return { name: node?.name ?? name, details: node ? { nodeUuid, countryCode: node.countryCode } : null };
    }),
  };
}

export function renderBillingSchedule(fleet: Fleet, now: number): object {
  const servers = fleet.billedServers.toSorted((a, b) => a.nextBillingAt - b.nextBillingAt);
  const unbilled = fleet.nodes.filter(({ uuid }) => !servers.some(({ nodeUuid }) => nodeUuid === uuid));
  const isThisMonth = (time: number): boolean =>
    formatIsoTime(time).startsWith(formatIsoTime(now).slice(0, 7));
  const today = Date.parse(formatIsoTime(now).slice(0, 10));
  return {
    totalBillingNodes: servers.length,
    totalAvailableBillingNodes: unbilled.length,
    billingNodes: servers.map((server) => {
      const node = fleet.findNode(server.nodeUuid);
      return {
        ...server,
        nextBillingAt: formatIsoTime(server.nextBillingAt),
        createdAt: formatIsoTime(server.createdAt),
        updatedAt: formatIsoTime(server.createdAt),
        provider: renderProviderSummary(fleet, server.providerUuid),
        node: node ? renderNodeSummary(node) : null,
      };
    }),
    availableBillingNodes: unbilled.map(renderNodeSummary),
    stats: {
      upcomingNodesCount: servers.filter(({ nextBillingAt: due }) => due >= today && isThisMonth(due)).length,
      currentMonthPayments: sumBillAmounts(fleet.bills.filter(({ billedAt }) => isThisMonth(billedAt))),
      totalSpent: sumBillAmounts(fleet.bills),
    },
  };
}

export function renderBills(fleet: Fleet, start: number, size: number): object {
  const records = fleet.bills
    .toSorted((a, b) => b.billedAt - a.billedAt)
    .slice(start, start + size)
    .map((bill) => ({
      ...bill,
      billedAt: formatIsoTime(bill.billedAt),
      provider: omit(renderProviderSummary(fleet, bill.providerUuid), ['loginUrl']),
    }));
  return { records, total: fleet.bills.length };
}

function renderProviderSummary({ providers }: Fleet, uuid: string): Record<string, unknown> {
  const provider = providers.find((candidate) => candidate.uuid === uuid);
  return { uuid, name: provider?.name, faviconLink: null, loginUrl: provider?.loginUrl };
}

function sumBillAmounts(bills: Bill[]): number {
  return round(
    sumBy(bills, ({ amount }) => amount),
    2,
  );
}

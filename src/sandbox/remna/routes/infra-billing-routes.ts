import * as z from 'zod';
import { renderBills, renderProvider, renderBillingSchedule } from '../fleet/infra-billing-views.js';
import type { PanelRouter } from '../http/panel-router.js';
import { dateTime } from '../http/request-fields.js';
import type { PanelState } from '../panel-state.js';

const historyQuery = z.object({
  start: z.coerce.number().default(0),
  size: z.coerce.number().min(1).max(500).default(50),
});
const newProvider = z.object({ name: z.string().min(2).max(30), loginUrl: z.url().nullable().default(null) });
const newServer = z.object({
  providerUuid: z.uuid(),
  nodeUuid: z.uuid().nullable(),
  name: z.string().nullable(),
  nextBillingAt: dateTime,
});
const newBill = z.object({ providerUuid: z.uuid(), amount: z.number().min(0), billedAt: dateTime });

export function registerInfraBillingRoutes(
  router: PanelRouter,
  { fleet, clock, maxPageSize }: PanelState,
): void {
  const [providers, nodes, history] = [
    '/infra-billing/providers',
    '/infra-billing/nodes',
    '/infra-billing/history',
  ];
  const create = { method: 'post', status: 201 } as const;

  router.registerRoute({ method: 'get', path: providers, scope: 'infra-billing:list-providers' }, () => ({
    total: fleet.providers.length,
    providers: fleet.providers.map((provider) => renderProvider(provider, fleet)),
  }));

  router.registerRoute({ ...create, path: providers, scope: 'infra-billing:create-provider' }, (request) =>
    renderProvider(
      fleet.addRecord(fleet.providers, { ...newProvider.parse(request.body), createdAt: clock.now() }),
      fleet,
    ),
  );

  router.registerRoute({ method: 'get', path: nodes, scope: 'infra-billing:list-billing-nodes' }, () =>
    renderBillingSchedule(fleet, clock.now()),
  );

  router.registerRoute({ ...create, path: nodes, scope: 'infra-billing:create-billing-node' }, (request) => {
    fleet.addRecord(fleet.billedServers, { ...newServer.parse(request.body), createdAt: clock.now() });
    return renderBillingSchedule(fleet, clock.now());
  });

  router.registerRoute(
    { method: 'get', path: history, scope: 'infra-billing:list-bill-records' },
    (request) => {
      const { start, size } = historyQuery.parse(request.query);
      return renderBills(fleet, start, Math.min(size, maxPageSize));
    },
  );

  router.registerRoute({ ...create, path: history, scope: 'infra-billing:create-bill-record' }, (request) => {
    fleet.addRecord(fleet.bills, newBill.parse(request.body));
    return renderBills(fleet, 0, 50);
  });
}

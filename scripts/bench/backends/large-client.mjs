import { BillingHistoryBuilder } from '../../../build/sandbox/business/billing-history-builder.js';
import { NAME_PREFIX } from '../../../build/sandbox/business/conventions.js';
import { PanelSnapshot } from '../../../build/sandbox/business/panel-snapshot.js';
import { computePanelExpiry, formatStorageName } from '../../../build/sandbox/business/provisioning-hook.js';
import { Random } from '../../../build/sandbox/business/random.js';

const DAY_MS = 86_400_000;

/** Adds rows until client `userId` has `payments` payments and `services` active services, with a year of history. */
export function expandClientHistory({ shm, panel }, userId, { services, payments }) {
  const client = shm.clients.requireRow(userId);
  const owned = shm.services.findRows('user_id', userId);
  const tariff = shm.tariffs.requireRow(owned[0].service_id);
  const billing = new BillingHistoryBuilder(shm, new Random(userId));
  const now = Math.floor(Date.now() / 1000) * 1000;

  for (let paid = shm.payments.findRows('user_id', userId).length; paid < payments; paid++)
    billing.addPayment(client, tariff.cost, now - DAY_MS - Math.round((paid / payments) * 365 * DAY_MS));
  for (let count = owned.length; count < services; count++) {
    const service = billing.addPaidService(client, tariff, now - (1 + (count % 25)) * DAY_MS, 12);
    const user = panel.addUser({
      username: `${NAME_PREFIX}${service.user_service_id}`,
      expireAt: computePanelExpiry(service, shm.clock),
      activeInternalSquads: [panel.squads.main.uuid],
    });
    shm.storage.addEntry(userId, formatStorageName(service), new PanelSnapshot(panel, user), service.created);
  }
  billing.commitRows();
}

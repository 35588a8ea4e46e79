import { Injectable } from '@nestjs/common';
import { compact, keyBy, orderBy, uniq, uniqBy } from 'es-toolkit';
import type { PaymentStatus } from '../../../plan/index.js';
import {
  type AccountBilling,
  AccountBillingDirectory,
} from '../../../remna/domain/access/account-billing.js';
import type { PanelUser } from '../../../remna/api/panel-user.schema.js';
import { Settings } from '../../../settings/settings.js';
import { ClientRepository } from '../../../shm/api/client.repository.js';
import { type Service, ServiceRepository } from '../../../shm/api/service.repository.js';
import {
  type ServiceWithWithdrawals,
  ServiceWithdrawalsService,
} from '../../../shm/domain/billing/service-withdrawals.service.js';
import { isStopped, mayPayForSharedAccount } from '../../../shm/domain/installation/shared-account.js';
import { CategoryClassifier } from '../../identity/link/category-classifier.js';
import { CachedValue } from '../../../upstream/cached-value.js';
import type { UsernameMapper } from '../../../shm/domain/installation/username-mapper.js';
import { type NameMatch, OwnershipVerifier } from '../../identity/link/ownership-verifier.js';
import { PrefixResolver } from '../../identity/link/prefix-resolver.js';
import { Rechecker } from '../scan/rechecker.js';
import { ScanRepository } from '../scan/scan.repository.js';
import { classifyPayment, computePricePerDay } from './service-billing.js';

/** Proving `unpaid` takes one request for each account, so any further accounts stay `unknown`. */
const MAX_UNPAID_PROOFS = 100;
const PAYMENT_RANKS: Record<PaymentStatus, number> = { paid: 2, unknown: 1, unpaid: 0 };

type OwnedMatch = NameMatch & { service: Service };
type Payer = OwnedMatch & { billed: ServiceWithWithdrawals; payment: PaymentStatus };

@Injectable()
export class ShmAccountBillingDirectory extends AccountBillingDirectory {
  private readonly sampledOffset = new CachedValue(async () =>
    this.rechecker.sampleExpiryOffset(await this.prefixResolver.getUsernameMapper()),
  );

  constructor(
    private readonly settings: Settings,
    private readonly prefixResolver: PrefixResolver,
    private readonly services: ServiceRepository,
    private readonly contracts: ServiceWithdrawalsService,
    private readonly clients: ClientRepository,
    private readonly ownership: OwnershipVerifier,
    private readonly categoryClassifier: CategoryClassifier,
    private readonly scans: ScanRepository,
    private readonly rechecker: Rechecker,
  ) {
    super();
  }

  async findBilling(accounts: readonly PanelUser[]): Promise<Map<number, AccountBilling>> {
    const billingById = new Map<number, AccountBilling>();
    if (!this.settings.hasBackend('shm') || accounts.length === 0) return billingById;
    const mapper = await this.prefixResolver.getUsernameMapper();
    const matches = await this.findOwnedMatches(accounts, mapper);
    if (matches.length === 0) return billingById;

    const services = matches.map(({ service }) => service);
    const [billedServices, clientRows, offsetSeconds] = await Promise.all([
      this.contracts.listByIds(
        uniq(compact(services.flatMap(({ user_service_id, parent }) => [user_service_id, parent]))),
      ),
      this.clients.listByIds(services.map(({ user_id }) => user_id)),
      this.getExpiryOffsetSeconds(),
    ]);
    const billedById = keyBy(billedServices, ({ user_service_id }) => user_service_id);
    const clients = keyBy(clientRows, ({ user_id }) => user_id);
    const payers = selectPayers(matches, billedById);
    for (const { account, service, billed, payment } of payers) {
      const { user_id, user_service_id, name } = service;
      const expire = billed.status === 'REMOVED' && payment !== 'unpaid' ? null : billed.expire;
      billingById.set(account.id, {
        payment,
        owners: [
          { system: 'shm', type: 'client', id: user_id, name: clients[user_id]?.login ?? `#${user_id}` },
          { system: 'shm', type: 'service', id: user_service_id, name },
        ],
        paidUntil: expire && new Date(Date.parse(expire) + (offsetSeconds ?? 0) * 1000).toISOString(),
        pricePerDay: computePricePerDay(billed),
        isEnforcedByBilling: !isStopped(billed),
        isExpiryRenewed: offsetSeconds !== null,
      });
    }

    const unpaid = payers.filter(({ payment }) => payment === 'unpaid');
    const checked = unpaid.slice(0, MAX_UNPAID_PROOFS);
    const issues = await this.ownership.checkStoredLinks(checked, mapper, 'suggested_clients');
    for (const [index, { account }] of unpaid.entries()) {
      const billing = billingById.get(account.id);
      // The owners and the price stay: a customer must not be able to remove them by writing a stored link.
      if (billing && (index >= MAX_UNPAID_PROOFS || issues.has(account.id))) billing.payment = 'unknown';
    }
    return billingById;
  }

  private async findOwnedMatches(
    accounts: readonly PanelUser[],
    mapper: UsernameMapper,
  ): Promise<OwnedMatch[]> {
    const services = keyBy(
      await this.services.listByIds(
        accounts.flatMap(({ username }) => mapper.parseServiceId(username) ?? []),
      ),
      ({ user_service_id }) => user_service_id,
    );
    const matches = accounts.flatMap((account) => {
      const service = services[mapper.parseServiceId(account.username) ?? 0];
      return service ? { account, service } : [];
    });
    matches.push(...(await this.findSharedMatches(accounts, mapper)));
    const issues = await this.ownership.checkNames(matches, mapper);
    return matches.filter(({ account }) => !issues.has(account.id));
  }

  /** One match for each service that may pay for an account that is named by client. */
  private async findSharedMatches(
    accounts: readonly PanelUser[],
    mapper: UsernameMapper,
  ): Promise<OwnedMatch[]> {
    const accountsByClientId = Map.groupBy(accounts, ({ username }) => mapper.parseClientId(username));
    const services = await this.services.listByClientIds(compact([...accountsByClientId.keys()]));
    const categories = await this.categoryClassifier.getRules(services.map(({ category }) => category));
    return services
      .filter((service) => mayPayForSharedAccount(service, categories))
      .flatMap(
        (service) => accountsByClientId.get(service.user_id)?.map((account) => ({ account, service })) ?? [],
      );
  }

  /** From the same source as `sync_repair` takes it. Null when the template does not set the expiry. */
  private async getExpiryOffsetSeconds(): Promise<number | null> {
    const offset = (await this.scans.findLatestScan())?.expiryOffset ?? (await this.sampledOffset.getValue());
    return offset ? offset.seconds : 0;
  }
}

/** For each account, the service that is paid for longest. An account is unpaid only if all of its services are. */
function selectPayers(matches: OwnedMatch[], billedById: Record<number, ServiceWithWithdrawals>): Payer[] {
  const billedMatches = matches.map((match) => {
    const billed = selectBilledService(billedById[match.service.user_service_id], billedById);
    return { ...match, billed, payment: billed ? classifyPayment(billed) : 'unknown' };
  });
  const ranked = orderBy(
    billedMatches,
    [
      ({ payment }) => PAYMENT_RANKS[payment],
      ({ billed, payment }) =>
        billed?.expire ? Date.parse(billed.expire) : payment === 'paid' ? Infinity : 0,
    ],
    ['desc'],
  );
  return uniqBy(ranked, ({ account }) => account.id).flatMap(({ billed, ...payer }) =>
    billed ? { ...payer, billed } : [],
  );
}

/** A bundle's part has no withdrawal of its own: the parent is what the client pays for. */
function selectBilledService(
  service: ServiceWithWithdrawals | undefined,
  servicesById: Record<number, ServiceWithWithdrawals>,
): ServiceWithWithdrawals | undefined {
  return service?.parent && !service.current ? servicesById[service.parent] : service;
}

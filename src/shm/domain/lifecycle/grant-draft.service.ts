import { Injectable } from '@nestjs/common';
import { difference, round, uniq, uniqBy } from 'es-toolkit';
import { sumAmounts } from '../../../common/money.js';
import { DAY_MS } from '../../../common/time.js';
import { IneligibleMembersError } from '../../../jobs/index.js';
import { type Draft, NO_EFFECTS } from '../../../plan/index.js';
import { ClientRepository } from '../../api/client.repository.js';
import { ConfigRepository } from '../../api/config.repository.js';
import { EventRepository } from '../../api/event.repository.js';
import { ServiceRepository } from '../../api/service.repository.js';
import { computePeriodEnd } from '../billing/model/calendar.js';
import { listDescendants, parseLocalTime } from '../billing/model/snapshot.js';
import {
  type PaidService,
  ServiceWithdrawalsService,
  type ServiceWithWithdrawals,
} from '../billing/service-withdrawals.service.js';
import { createGrantMovement } from '../billing/value-movements.js';
import { createClientSubject, createServiceSubject } from '../subjects.js';
import { type FreePeriod, type Grant, toPeriodNotation } from './free-period.service.js';

export interface GrantRequest {
  user_service_ids: number[];
  days: number;
  user_id?: number;
}

type Candidate = ServiceWithWithdrawals & { hasBilledChildren: boolean };

/** Why a queued period might never start. */
const INELIGIBILITY_RULES: [reason: string, applies: (service: Candidate) => boolean][] = [
  ['not ACTIVE', ({ status }) => status !== 'ACTIVE'],
  ['a child service', ({ parent }) => parent !== null],
  ['no paid period to follow', (service) => !isPaid(service)],
  ['a scheduled change or end would skip the days', ({ next }) => Boolean(next)],
  ['auto_bill is off', ({ auto_bill }) => !auto_bill],
  ['the tariff is never renewed', ({ config }) => config.no_auto_renew],
  [
    'a composite, which SHM blocks unless the funds at expiry cover its children',
    ({ is_composite, hasBilledChildren }) => Boolean(is_composite) && hasBilledChildren,
  ],
];

@Injectable()
export class GrantDraftService {
  constructor(
    private readonly billedServices: ServiceWithdrawalsService,
    private readonly clients: ClientRepository,
    private readonly events: EventRepository,
    private readonly serviceRows: ServiceRepository,
    private readonly config: ConfigRepository,
  ) {}

  async draftGrant({ user_service_ids, days, user_id }: GrantRequest): Promise<Draft<Grant>> {
    const found = await this.requireServices(uniq(user_service_ids), user_id);
    const clients = uniq(found.map((service) => service.user_id));
    const [services, clientRows, billingType, withoutEvent] = await Promise.all([
      this.requireEligible(found, clients),
      this.clients.listByIds(clients),
      this.config.getBillingType(),
      this.filterWithoutProlongation(found),
    ]);
    const periods = services.map(createFreePeriod);
    const valueMoved = services.map((service) => createGrantMovement(service, days));
    const amounts = valueMoved.map(({ amount }) => amount);
    const worth = amounts.every((each) => each !== null) ? sumAmounts(amounts) : null;
    const stacked = services.filter(({ queued }) => queued.length > 0);
    const parents = services.filter(({ hasBilledChildren }) => hasBilledChildren);
    const hasCalendarMonths = billingType === 'Honest';

    return {
      target: { system: 'shm', id: clients.length === 1 ? clients[0] : undefined },
      subjects: [...clientRows.map(createClientSubject), ...services.map(createServiceSubject)],
      effects: { ...NO_EFFECTS, valueMoved },
      locks: clients.map((id) => `shm:client:${id}`),
      before: {
        services: services.map(({ user_service_id, expire, queued }) => ({
          user_service_id,
          expire,
          queued_periods: queued.length,
        })),
      },
      after: { user_service_ids: getServiceIds(services), free_days: days, worth },
      diff: [
        { path: 'free_days', to: days },
        { path: 'user_service_ids', to: getServiceIds(services) },
      ],
      preconditions: { periods },
      sideEffects: [
        stacked.length > 0 &&
          `These days come on top of periods already queued for service ${getServiceIds(stacked).join(', ')}.`,
        parents.length > 0 &&
          `The separately billed children of service ${getServiceIds(parents).join(', ')} get no free days.`,
        hasCalendarMonths && describeCalendarDays(services, days),
        withoutEvent.length > 0 &&
          `No PROLONGATE event is bound for service ${getServiceIds(withoutEvent).join(', ')}, so no event updates the panel.`,
        "No expiry moves now: the days start when the paid time ends, even at zero balance. Until then SHM's forecast still asks for the usual price.",
        'A tariff change, a scheduled change or a cancellation before then loses the days.',
      ].filter((effect) => effect !== false),
      undo: { possible: false, note: 'Free days stay: SHM cannot delete a queued period.' },
      deduplicationKeys: getServiceIds(services).map((id) => `shm:days:${id}:${days}`),
      change: { days, periods },
    };
  }

  private async requireServices(
    ids: number[],
    ownerId: number | undefined,
  ): Promise<ServiceWithWithdrawals[]> {
    const found = (await this.billedServices.listByIds(ids))
      .filter(({ user_id }) => ownerId === undefined || user_id === ownerId)
      .toSorted((a, b) => a.user_service_id - b.user_service_id);
    const missing = difference(ids, getServiceIds(found));
    if (missing.length > 0)
      throw new IneligibleMembersError(
        new Map(missing.map((id) => [id, 'no such service'])),
        'target_not_found',
        `${ownerId ? `user_id=${ownerId} has` : 'There is'} no service with user_service_id=${missing.join(', ')}`,
      );
    return found;
  }

  private async requireEligible(
    found: ServiceWithWithdrawals[],
    clientIds: number[],
  ): Promise<(PaidService & Candidate)[]> {
    const clientServices = await this.serviceRows.listRenewableByClientIds(clientIds);
    const services = found.map((service) => ({
      ...service,
      hasBilledChildren: listDescendants(service, clientServices).some(({ withdraw_id }) => withdraw_id),
    }));
    const violations = INELIGIBILITY_RULES.flatMap(([reason, applies]) => {
      const ineligible = services.filter(applies);
      return ineligible.length > 0 ? `${getServiceIds(ineligible).join(', ')} (${reason})` : [];
    });
    if (violations.length > 0)
      throw new IneligibleMembersError(
        new Map(
          INELIGIBILITY_RULES.toReversed().flatMap(([reason, applies]) =>
            getServiceIds(services.filter(applies)).map((id) => [id, reason]),
          ),
        ),
        'precondition_failed',
        `Free days would not start for service ${violations.join('; ')}`,
        {
          remedy: 'Remove them from user_service_ids, or credit their value with billing_adjust.',
        },
      );
    return services.filter(isPaid);
  }

  private async filterWithoutProlongation(
    services: ServiceWithWithdrawals[],
  ): Promise<ServiceWithWithdrawals[]> {
    const unboundCategories = new Set<string | null>();
    for (const { category } of uniqBy(services, (service) => service.category)) {
      if (!(await this.events.listBoundEventNames(category)).includes('PROLONGATE'))
        unboundCategories.add(category);
    }
    return services.filter(({ category }) => unboundCategories.has(category));
  }
}

/** Calendar billing stretches or shrinks a period that ends in a month of another length. */
function describeCalendarDays(services: PaidService[], days: number): string | false {
  const dayCounts = services.map(({ expire, queued }) => {
    const startMs = queued.reduce(
      (endMs, { months }) => computePeriodEnd(endMs, months, 'Honest'),
      expire ? parseLocalTime(expire) : 0,
    );
    return round((computePeriodEnd(startMs, toPeriodNotation(days), 'Honest') - startMs) / DAY_MS, 1);
  });
  const range = uniq([Math.min(...dayCounts), Math.max(...dayCounts)]).join(' to ');
  return (
    dayCounts.some((count) => count !== days) && `SHM bills by calendar months, so this gives ${range} days.`
  );
}

function isPaid<Service extends ServiceWithWithdrawals>(service: Service): service is Service & PaidService {
  return Boolean(service.current?.withdraw_date);
}

function getServiceIds(services: ServiceWithWithdrawals[]): number[] {
  return services.map(({ user_service_id }) => user_service_id);
}

function createFreePeriod({
  user_id,
  user_service_id,
  service_id,
  current,
  queued,
}: PaidService): FreePeriod {
  const { cost, discount, qnt, withdraw_id } = queued.at(-1) ?? current;
  return { terms: { user_id, user_service_id, service_id, cost, discount, qnt }, lastId: withdraw_id };
}

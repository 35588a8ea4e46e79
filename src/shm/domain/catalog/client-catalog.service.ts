import { Injectable } from '@nestjs/common';
import { difference } from 'es-toolkit';
import { roundAmount } from '../../../common/money.js';
import { paginateRows, type ReadContext, toListing } from '../../../toolkit/index.js';
import type { PageRequest } from '../../../upstream/page.js';
import { PromoRepository } from '../../api/promo.repository.js';
import { type Offer, type Tariff, TariffRepository } from '../../api/tariff.repository.js';
import { ClientExistenceService } from '../clients/client-existence.service.js';
import { toOwnedCode } from '../promos/promo-code.js';
import type { ClientCatalog, ClientPrice, ListPrice } from './catalog.schema.js';

export interface ClientCatalogQuery extends PageRequest {
  shm_user_id: number;
  service_id?: number;
}

@Injectable()
export class ClientCatalogService {
  constructor(
    private readonly existence: ClientExistenceService,
    private readonly tariffs: TariffRepository,
    private readonly promos: PromoRepository,
  ) {}

  async readClientCatalog(
    context: ReadContext,
    { shm_user_id: userId, service_id, limit, offset }: ClientCatalogQuery,
  ): Promise<ClientCatalog> {
    const { exists } = await this.existence.checkExistence(context, userId);
    if (exists === false) {
      const unread = { difference: null, offers: null, catalogue: null, service: null, promo: null };
      return { userId, exists, comparable: null, ...unread };
    }

    const pageRequest = { limit, offset };
    const [offers, tariffs, codes, service] = await Promise.all([
      context.readSource("the client's prices", this.tariffs.listOffers(userId)),
      context.readSource('the catalogue', this.tariffs.listOrderable()),
      context.readSource('promo codes', this.promos.listOwned(userId)),
      service_id === undefined ? null : this.readTariff(context, service_id),
    ]);
    if (offers.value?.some(({ is_composite }) => is_composite))
      context.addWarning(
        'bundle_price_approximate',
        'An order of a composite tariff can differ from its listed price.',
      );

    const compared = offers.ok && tariffs.ok ? compareOffers(context, offers.value, tariffs.value) : null;
    return {
      userId,
      exists,
      comparable: compared !== null,
      difference: compared,
      offers: offers.value?.map((offer) => ({ ...toListPrice(offer), ...toClientPrice(offer) })) ?? null,
      catalogue: tariffs.value?.map(toListPrice) ?? null,
      service,
      promo: codes.ok
        ? toListing(
            paginateRows(
              codes.value.map((row) => toOwnedCode(context, row)),
              pageRequest,
            ),
            pageRequest,
          )
        : null,
    };
  }

  private async readTariff(context: ReadContext, serviceId: number): Promise<ClientCatalog['service']> {
    const { ok, value } = await context.readSource('the requested tariff', this.tariffs.findById(serviceId));
    if (value === null)
      context.addWarning('service_not_found', `There is no such tariff: service_id=${serviceId}.`);
    return ok ? { serviceId, rows: value ? [value] : [] } : null;
  }
}

function toListPrice({ service_id, name, category, period, cost }: Tariff): ListPrice {
  return { serviceId: service_id, name, category, period, cost: roundAmount(cost) };
}

function toClientPrice(offer: Offer): ClientPrice {
  return {
    discountPercent: offer.discount,
    bonusApplied: roundAmount(offer.cost_bonus),
    costAfterDiscount: roundAmount(offer.real_cost),
    clientPays: roundAmount(offer.real_cost_with_bonuses),
  };
}

function compareOffers(
  context: ReadContext,
  offers: Offer[],
  tariffs: Tariff[],
): ClientCatalog['difference'] {
  const getTariffIds = (rows: Tariff[]): number[] => rows.map(({ service_id }) => service_id);
  const differences = {
    onlyForThisClient: difference(getTariffIds(offers), getTariffIds(tariffs)),
    onlyInCatalogue: difference(getTariffIds(tariffs), getTariffIds(offers)),
    pricedDifferently: offers
      .filter(({ cost, real_cost_with_bonuses }) => roundAmount(cost) !== roundAmount(real_cost_with_bonuses))
      .map((offer) => ({
        serviceId: offer.service_id,
        cataloguePrice: roundAmount(offer.cost),
        ...toClientPrice(offer),
      })),
  };
  if (Object.values(differences).some((rows) => rows.length > 0))
    context.addWarning(
      'catalogue_differs_from_client_view',
      'This client sees other tariffs or prices than the catalogue. Quote the prices in offers.',
    );
  return differences;
}

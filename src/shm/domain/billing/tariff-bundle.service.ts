import { Injectable } from '@nestjs/common';
import { ToolError } from '../../../toolkit/index.js';
import { type BillingTariff, TariffRepository } from '../../api/tariff.repository.js';

/** A tariff with the child tariffs that an order of it creates. */
export interface TariffBundle {
  tariff: BillingTariff;
  qnt: number;
  children: TariffBundle[];
}

@Injectable()
export class TariffBundleService {
  constructor(private readonly tariffs: TariffRepository) {}

  async loadBundle(tariff: BillingTariff, qnt = 1, ancestorIds: number[] = []): Promise<TariffBundle> {
    const tariffPath = [...ancestorIds, tariff.service_id];
    const children = (tariff.children ?? []).map(async ({ service_id, qnt: childQnt }) => {
      const child = tariffPath.includes(service_id) ? null : await this.tariffs.findBillingTariff(service_id);
      if (!child)
        throw new ToolError(
          'precondition_failed',
          `The price cannot be established: child tariff service_id=${service_id} is missing, or contains itself`,
        );
      return this.loadBundle(child, childQnt, tariffPath);
    });
    return { tariff, qnt, children: await Promise.all(children) };
  }
}

import { Injectable } from '@nestjs/common';
import * as z from 'zod';
import { ToolError } from '../../toolkit/index.js';
import { defineRoute } from '../../upstream/route.js';
import { matchGreaterThan } from './shm-filter.js';
import type { RowOf } from './shm-table.js';
import { ShmClient } from './shm.client.js';
import { STORED_TARIFFS } from './tariff.schema.js';

export const CREATE_TARIFF = defineRoute('PUT /admin/service', z.unknown(), 'writes');
export const UPDATE_TARIFF = defineRoute('POST /admin/service', z.unknown(), 'writes');

/** With all of `config`, which can hold secrets. */
export type StoredTariff = RowOf<typeof STORED_TARIFFS>;

export type TariffFields = Partial<
  Pick<StoredTariff, 'name' | 'descr' | 'cost' | 'period' | 'allow_to_order' | 'deleted'>
>;

export type NewTariff = Partial<Omit<StoredTariff, 'service_id'>>;

@Injectable()
export class TariffEditRepository {
  constructor(private readonly shm: ShmClient) {}

  /** Deleted tariffs included. */
  listTariffs(): Promise<StoredTariff[]> {
    const where = { service_id: matchGreaterThan(0), deleted: [0, 1] };
    return this.shm.listAllRows(STORED_TARIFFS, { where });
  }

  async createTariff(body: NewTariff): Promise<void> {
    await this.shm.call(CREATE_TARIFF, { body });
  }

  /** Columns that `fields` omits keep their values. */
  async updateTariff(service_id: number, fields: TariffFields): Promise<void> {
    await this.shm.call(UPDATE_TARIFF, { body: { service_id, ...fields } });
  }
}

export function selectTariff(tariffs: StoredTariff[], parameter: string, id: number): StoredTariff {
  const tariff = tariffs.find(({ service_id }) => service_id === id);
  if (!tariff) throw new ToolError('target_not_found', `There is no such tariff: ${parameter}=${id}`);
  return tariff;
}

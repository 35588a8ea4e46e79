import { pick } from 'es-toolkit';
import type { Draft } from '../../../plan/index.js';
import type { NewTariff, StoredTariff, TariffFields } from '../../api/tariff-edit.repository.js';

export interface TariffCreation {
  type: 'create';
  like: number;
  fields: TariffFields;
  /** The new tariff is the one with its name above this id, even if SHM's response is lost. */
  lastServiceId: number;
}

export interface TariffUpdate {
  type: 'update';
  service_id: number;
  fields: TariffFields;
  previous: TariffFields;
}

export type TariffChange = TariffCreation | TariffUpdate;

/** The payload is a new tariff's row, whose `config` is never stored or shown. */
export type TariffDraft = Draft<TariffChange, NewTariff | undefined>;

export const EDITABLE_COLUMNS = ['name', 'descr', 'cost', 'period', 'allow_to_order', 'deleted'] as const;

export function toTariffView(tariff: StoredTariff): object {
  return pick(tariff, [...EDITABLE_COLUMNS, 'category', 'next']);
}

export function pickFields(tariff: TariffFields, fields: TariffFields): TariffFields {
  return pick(
    tariff,
    EDITABLE_COLUMNS.filter((name) => fields[name] !== undefined),
  );
}

export function findCreatedTariff(tariffs: StoredTariff[], change: TariffCreation): StoredTariff | undefined {
  return tariffs.findLast(
    ({ service_id, name }) => service_id > change.lastServiceId && name === change.fields.name,
  );
}

import { Injectable } from '@nestjs/common';
import { isEqual } from 'es-toolkit';
import { classifyReplacement, type VerificationResult } from '../../../plan/index.js';
import type { NextCall } from '../../../toolkit/index.js';
import { type NewTariff, selectTariff, TariffEditRepository } from '../../api/tariff-edit.repository.js';
import { findCreatedTariff, pickFields, type TariffChange, toTariffView } from './tariff-change.js';

@Injectable()
export class TariffWriteService {
  constructor(private readonly tariffs: TariffEditRepository) {}

  sendChange(change: TariffChange, row: NewTariff | undefined): Promise<void> {
    return change.type === 'create'
      ? this.tariffs.createTariff({ ...row, ...change.fields })
      : this.tariffs.updateTariff(change.service_id, change.fields);
  }

  async verifyChange(change: TariffChange): Promise<VerificationResult> {
    const tariffs = await this.tariffs.listTariffs();
    const tariff =
      change.type === 'create'
        ? findCreatedTariff(tariffs, change)
        : selectTariff(tariffs, 'service_id', change.service_id);
    if (!tariff) return { effect: 'none', observed: {} };
    const { service_id } = tariff;
    const current = pickFields(tariff, change.fields);
    const observed = { service_id, ...toTariffView(tariff) };
    if (change.type === 'create') {
      const isWhole = isEqual(current, change.fields);
      return {
        effect: isWhole ? 'whole' : 'part',
        observed,
        next: isWhole ? listMoveCalls(change.like, service_id) : [],
      };
    }
    const effect = classifyReplacement(current, change.previous, change.fields);
    const isRepriced = effect === 'whole' && change.fields.cost !== undefined;
    return { effect, observed, next: isRepriced ? listMoveCalls(service_id, service_id) : [] };
  }
}

/** A change to a service's own tariff makes its next renewal take the catalogue's price. */
function listMoveCalls(fromId: number, toId: number): NextCall[] {
  return [
    {
      tool: 'segment_create',
      arguments: { filter: { tariff: String(fromId), service_status: ['ACTIVE'] } },
      why: 'Only if existing customers should get this price: select them',
    },
    {
      tool: 'job_create',
      arguments: { tool: 'service_lifecycle', arguments: { action: 'schedule_change', service_id: toId } },
      why: 'With that segment_id added, it moves each at their next renewal',
    },
  ];
}

import { Injectable } from '@nestjs/common';
import { isEqual, uniqBy } from 'es-toolkit';
import { containsAnyAddress } from '../../../common/addresses.js';
import { type RecordSet, type RecordSetKey, ZoneRepository } from '../../../hetzner/api/zone.repository.js';
import type { SequenceStep, StepDecision } from '../../../jobs/sequences/sequence.js';
import { type AddressMove, CUSTOMERS_MOVED } from './host-steps.js';
import { describeDeletion, NOT_NEEDED } from './step-types.js';

type Records = RecordSet['records'];

const SET_RECORDS = 'hcloud_zone_rrset_set_records_action';
const RECORDS_DELETED = "It deletes the DNS records of the server's addresses.";

/** The steps on Hetzner DNS record sets. Records with other values stay. */
@Injectable()
export class DnsSteps {
  constructor(private readonly zones: ZoneRepository) {}

  createMoveStep(verb: string, key: RecordSetKey, getMove: AddressMove): SequenceStep {
    return {
      name: `${verb} ${formatRecordSet(key)}`,
      tool: SET_RECORDS,
      effects: CUSTOMERS_MOVED,
      decideAction: async () => {
        const [records, { from, to }] = await Promise.all([this.listRecords(key), getMove()]);
        const moved = records.map((record) =>
          containsAnyAddress(record.value, from) ? { ...record, value: to } : record,
        );
        return decideRecords(
          key,
          records,
          uniqBy(moved, ({ value }) => value),
        );
      },
    };
  }

  /** `isShared`: the set has other records too. A set cannot be empty, so otherwise it is deleted. */
  createRemovalStep(key: RecordSetKey, ranges: string[], isShared: boolean): SequenceStep {
    return {
      name: `Remove the server from ${formatRecordSet(key)}`,
      tool: isShared ? SET_RECORDS : 'hcloud_delete_zone_rrset',
      effects: isShared ? { trafficRedirected: RECORDS_DELETED } : describeDeletion(RECORDS_DELETED),
      decideAction: async () => {
        const records = await this.listRecords(key);
        const remaining = records.filter(({ value }) => !isInRanges(value, ranges));
        if (remaining.length === records.length) return NOT_NEEDED;
        if (isShared !== remaining.length > 0) return { fail: 'The record set has changed since the plan' };
        return isShared ? decideRecords(key, records, remaining) : { write: key };
      },
    };
  }

  private async listRecords(key: RecordSetKey): Promise<Records> {
    return (await this.zones.findRecordSet(key))?.records ?? [];
  }
}

export function formatRecordSet({ id_or_name, rr_name, rr_type }: RecordSetKey): string {
  return `${rr_name === '@' ? '' : `${rr_name}.`}${id_or_name} ${rr_type}`;
}

export function isInRanges(address: string, ranges: string[]): boolean {
  return ranges.some((range) => containsAnyAddress(range, [address]));
}

function decideRecords(key: RecordSetKey, current: Records, expected: Records): StepDecision {
  const records = expected.map(({ value, comment }) => ({ value, ...(comment && { comment }) }));
  return isEqual(current, expected) ? NOT_NEEDED : { write: { ...key, body: { records } } };
}

import { Injectable } from '@nestjs/common';
import { keyBy } from 'es-toolkit';
import { fromCents } from '../../../common/money.js';
import type { SegmentMember } from '../../../jobs/segment-source.js';
import { ReadModel, type ReadModelDatabase } from '../../../read-model/index.js';
import type { ReadContext } from '../../../toolkit/index.js';
import { SegmentRepository } from '../../segments/segment.repository.js';
import type { Dataset, Row } from './dataset.js';

const TABLES = ['clients', 'services', 'tariffs'] as const;
const COLUMNS = [
  'shm_user_id',
  'user_service_id',
  'remna_user_id',
  'tariff',
  'status',
  'expires_at',
  'balance',
  'registered_at',
];

/** A segment's members, each with the current state of its service and client. */
@Injectable()
export class SegmentDataset {
  constructor(
    private readonly segments: SegmentRepository,
    private readonly readModel: ReadModel,
  ) {}

  async openDataset(segmentId: string, fresh: boolean, context: ReadContext): Promise<Dataset> {
    await this.segments.getSegment(segmentId);
    const { as_of } = await this.readModel.runQuery({ tables: TABLES, fresh }, context, () =>
      Promise.resolve(),
    );
    return { columns: COLUMNS, batches: this.readBatches(segmentId, context), asOf: as_of };
  }

  private async *readBatches(segmentId: string, context: ReadContext): AsyncIterable<Row[]> {
    const options = { tables: TABLES, maxAgeMs: Infinity };
    for await (const members of this.segments.readMemberBatches(segmentId))
      yield (await this.readModel.runQuery(options, context, (database) => addDetails(database, members)))
        .value;
  }
}

async function addDetails(database: ReadModelDatabase, members: SegmentMember[]): Promise<Row[]> {
  const clients = await database
    .selectFrom('hq_read_clients')
    .select(['user_id', 'balance_cents', 'created_at'])
    .where(
      'user_id',
      'in',
      members.map(({ shm_user_id }) => shm_user_id ?? 0),
    )
    .execute();
  const services = await database
    .selectFrom('hq_read_services as service')
    .leftJoin('hq_read_tariffs as tariff', 'tariff.service_id', 'service.service_id')
    .select(['user_service_id', 'tariff.name as tariff', 'status', 'expires_at'])
    .where(
      'user_service_id',
      'in',
      members.map(({ user_service_id }) => user_service_id ?? 0),
    )
    .execute();
  const clientsById = keyBy(clients, ({ user_id }) => user_id);
  const servicesById = keyBy(services, ({ user_service_id }) => user_service_id);
  return members.map((member) => {
    const client = clientsById[member.shm_user_id ?? 0];
    const balance = client && fromCents(client.balance_cents);
    return {
      ...member,
      ...servicesById[member.user_service_id ?? 0],
      balance,
      registered_at: client?.created_at,
    };
  });
}

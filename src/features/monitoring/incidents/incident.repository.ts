import { Injectable } from '@nestjs/common';
import type { SelectQueryBuilder } from 'kysely';
import { DAY_MS } from '../../../common/time.js';
import { Settings } from '../../../settings/settings.js';
import { toIndexKey } from '../../../store/columns.js';
import { Store } from '../../../store/store.js';
import type { Database, Tables } from '../../../store/tables.js';
import type { Page, PageRequest } from '../../../upstream/page.js';
import { getMonitoredInstallation, type Incident } from './incident.js';

const RETENTION_MS = 90 * DAY_MS;

type IncidentQuery = SelectQueryBuilder<Tables, 'hq_incidents', object>;

@Injectable()
export class IncidentRepository {
  private readonly installation: string;

  constructor(
    private readonly store: Store,
    settings: Settings,
  ) {
    this.installation = getMonitoredInstallation(settings);
  }

  /** Serialises the changes to this installation's incidents. */
  runWithLock<T>(work: () => Promise<T>): Promise<T> {
    return this.store.runWithLocks([`incidents:${this.installation}`], work);
  }

  async findIncident(id: string): Promise<Incident | undefined> {
    const query = this.selectInStates(await this.store.getDatabase(), ['open', 'resolved']);
    return (await readIncidents(query.where('id', '=', id)))[0];
  }

  async listByStates(states: Incident['state'][]): Promise<Incident[]> {
    return readIncidents(this.selectInStates(await this.store.getDatabase(), states));
  }

  /** Most recently ended first. */
  async listResolved({ limit, offset = 0 }: PageRequest): Promise<Page<Incident>> {
    const query = this.selectInStates(await this.store.getDatabase(), ['resolved']);
    const { count } = await query
      .select(({ fn }) => fn.countAll<number>().as('count'))
      .executeTakeFirstOrThrow();
    const rows = await readIncidents(
      query.orderBy('ended_at', 'desc').orderBy('id').limit(limit).offset(offset),
    );
    return { rows, total: count };
  }

  /** When the latest resolved incident of `resourceId` ended, in epoch ms; 0 if there is none. */
  async findLastEnd(resourceId: string): Promise<number> {
    const { endedAt } = await this.selectInStates(await this.store.getDatabase(), ['resolved'])
      .select(({ fn }) => fn.max<number | null>('ended_at').as('endedAt'))
      .where('resource', '=', toIndexKey(resourceId))
      .executeTakeFirstOrThrow();
    return endedAt ?? 0;
  }

  async saveIncident(incident: Incident, transaction: Database): Promise<void> {
    const { id, resource, state, startedAtMs, endedAtMs } = incident;
    const changes = {
      state,
      started_at: startedAtMs,
      ended_at: endedAtMs,
      document: JSON.stringify(incident),
    };
    await transaction
      .insertInto('hq_incidents')
      .values({ id, installation: this.installation, resource: toIndexKey(resource.id), ...changes })
      .onConflict((conflict) => conflict.column('id').doUpdateSet(changes))
      .execute();
    if (state === 'resolved')
      await transaction
        .deleteFrom('hq_incidents')
        .where('ended_at', '<', Date.now() - RETENTION_MS)
        .execute();
  }

  async deleteIncident({ id }: Incident, transaction: Database): Promise<void> {
    await transaction.deleteFrom('hq_incidents').where('id', '=', id).execute();
  }

  private selectInStates(database: Database, states: Incident['state'][]): IncidentQuery {
    return database
      .selectFrom('hq_incidents')
      .where('installation', '=', this.installation)
      .where('state', 'in', states);
  }
}

async function readIncidents(query: IncidentQuery): Promise<Incident[]> {
  return (await query.select('document').execute()).map(({ document }) => JSON.parse(document) as Incident);
}

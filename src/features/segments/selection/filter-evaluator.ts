import { Injectable } from '@nestjs/common';
import { compact } from 'es-toolkit';
import { ReadModel, type ReadModelDatabase, type TableName } from '../../../read-model/index.js';
import { PanelUserRepository } from '../../../remna/api/panel-user.repository.js';
import { SquadRepository } from '../../../remna/api/squad.repository.js';
import { Settings } from '../../../settings/settings.js';
import { ShmClient } from '../../../shm/api/shm.client.js';
import type { ReadContext } from '../../../toolkit/index.js';
import { hasAnyKey, type SegmentFilter } from '../filter/segment-filter.js';
import { selectByName } from '../filter/select-by-name.js';
import { MemberSetReader } from '../sources/member-set-reader.js';
import { AccountLinkReader } from './account-link-reader.js';
import { selectMembers } from './select-members.js';
import type { Selection } from './selection.js';

/** Evaluates a filter on the read model. */
@Injectable()
export class FilterEvaluator {
  constructor(
    private readonly settings: Settings,
    private readonly shm: ShmClient,
    private readonly readModel: ReadModel,
    private readonly memberSets: MemberSetReader,
    private readonly squads: SquadRepository,
    private readonly panelUsers: PanelUserRepository,
    private readonly accountLinks: AccountLinkReader,
  ) {}

  async evaluateFilter(filter: SegmentFilter, fresh: boolean, context: ReadContext): Promise<Selection> {
    const zone = await this.shm.resolveZone();
    const [{ MemberQuery }, sets, squadUuid, tag] = await Promise.all([
      import('./member-query.js'),
      this.memberSets.readMemberSets(filter, zone),
      filter.squad && this.findSquadUuid(filter.squad),
      filter.tag && this.findTag(filter.tag),
    ]);
    const tables = this.listTables(filter);
    // Loaded first, because the links are confirmed for the accounts that the read model has.
    await this.readModel.runQuery({ tables, fresh }, context, () => Promise.resolve());
    const links = await this.accountLinks.readAccountLinks(context);
    const options = { tables, maxAgeMs: Infinity };
    const { value, as_of } = await this.readModel.runQuery(options, context, async (database) => {
      const tariffId = filter.tariff === undefined ? undefined : await findTariffId(database, filter.tariff);
      const query = new MemberQuery(database, filter, { tariffId, squadUuid, tag, zone }, links);
      return {
        members: await selectMembers(query, filter, sets, links.panelPrefixes),
        unknownIds: {
          shm_user_ids: await query.listUnknownIds('shm_user_ids'),
          user_service_ids: await query.listUnknownIds('user_service_ids'),
          remna_user_ids: await query.listUnknownIds('remna_user_ids'),
        },
      };
    });
    const asOf = Math.min(...[as_of, ...sets.readTimes].map((time) => Date.parse(time)));
    return { ...value, asOf: new Date(asOf).toISOString(), nodeUsage: sets.nodeUsage };
  }

  private listTables(filter: SegmentFilter): TableName[] {
    return compact([
      'clients',
      'services',
      this.settings.hasBackend('remna') && 'accounts',
      filter.tariff !== undefined && 'tariffs',
      hasAnyKey(filter, ['lapsed_from', 'lapsed_to', 'trial_without_payment']) && 'withdrawals',
      filter.trial_without_payment && 'payments',
    ]);
  }

  private async findSquadUuid(nameOrUuid: string): Promise<string> {
    const squads = await Promise.all([this.squads.listInternalSquads(), this.squads.listExternalSquads()]);
    const choices = squads.flat().map(({ uuid, name }) => ({ id: uuid, name }));
    return selectByName('filter.squad', nameOrUuid, choices).id;
  }

  private async findTag(tag: string): Promise<string> {
    const choices = (await this.panelUsers.listTags()).map((name) => ({ id: name, name }));
    return selectByName('filter.tag', tag, choices).id;
  }
}

async function findTariffId(database: ReadModelDatabase, nameOrId: string): Promise<number> {
  const tariffs = await database.selectFrom('hq_read_tariffs').select(['service_id as id', 'name']).execute();
  return selectByName('filter.tariff', nameOrId, tariffs).id;
}

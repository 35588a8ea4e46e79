import { Injectable } from '@nestjs/common';
import { difference, uniq } from 'es-toolkit';
import { IneligibleMembersError } from '../../../jobs/index.js';
import { ToolError } from '../../../toolkit/index.js';
import { PanelUserRepository } from '../../api/panel-user.repository.js';
import type { PanelUser } from '../../api/panel-user.schema.js';
import { type InternalSquad, SquadRepository } from '../../api/squad.repository.js';
import { formatIdList } from './side-effects.js';
import type { UserCountCheck } from './user-edit-draft.js';

/** Reads and validates the targets of a bulk action, since the panel silently skips unknown users. */
@Injectable()
export class BulkTargetResolver {
  constructor(
    private readonly users: PanelUserRepository,
    private readonly squads: SquadRepository,
  ) {}

  async resolveByIds(userIds: readonly number[], assertUserCount: UserCountCheck): Promise<PanelUser[]> {
    const ids = uniq(userIds).toSorted((a, b) => a - b);
    assertUserCount(ids.length);
    const users = await this.users.findByIds(ids);
    const unknownIds = difference(
      ids,
      users.map(({ id }) => id),
    );
    if (unknownIds.length > 0)
      throw new IneligibleMembersError(
        new Map(unknownIds.map((id) => [id, 'no such panel user'])),
        'target_not_found',
        `The panel has no ${formatIdList('user', unknownIds)}`,
      );
    return users;
  }

  /** All users, or those with `status`. */
  async resolveByStatus(status: string | undefined, assertUserCount: UserCountCheck): Promise<PanelUser[]> {
    const expectedCount = await this.users.countUsers(status);
    assertUserCount(expectedCount);
    const users = await this.users.listUsers(status);
    if (users.length < expectedCount)
      throw new ToolError(
        'precondition_failed',
        `Expected ${expectedCount} users with status=${status ?? 'any'} but read ${users.length}; try again`,
      );
    if (users.length === 0) throw new ToolError('no_change', `No user matches status=${status ?? 'any'}`);
    return users;
  }

  /** Returns every squad. With an unknown one, the panel removes all squads from the users and then returns 500. */
  async requireSquads(uuids: readonly string[]): Promise<InternalSquad[]> {
    if (uuids.length === 0) return [];
    const squads = await this.squads.listInternalSquads();
    const unknownUuids = difference(
      uuids,
      squads.map(({ uuid }) => uuid),
    );
    if (unknownUuids.length > 0)
      throw new ToolError('target_not_found', `There is no such internal squad: ${unknownUuids.join(', ')}`);
    return squads;
  }
}

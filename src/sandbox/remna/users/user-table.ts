import { getShortUuid, decodeUserId } from './user-credentials.js';
import type { PanelUser } from './user-record.js';

/** Users and their indexes. Change an indexed field (Telegram id, short uuid, squads) through `updateUser`. */
export class UserTable {
  private readonly rowsById: (PanelUser | undefined)[] = [undefined];
  private readonly rowsByName = new Map<string, PanelUser>();
  private readonly rowsByCustomShortUuid = new Map<string, PanelUser>();
  // Most Telegram ids have one owner, and an array for each would double the index.
  private readonly rowsByTelegramId = new Map<number, PanelUser | PanelUser[]>();
  private readonly sharedSquadLists = new Map<string, readonly string[]>();
  private readonly memberCounts = new Map<string, number>();

  get size(): number {
    return this.rowsByName.size;
  }

  /** Ids are never reused, so deleted users and failed inserts leave gaps. */
  allocateId(): number {
    return this.rowsById.push(undefined) - 1;
  }

  insertUser(user: PanelUser): void {
    this.rowsById[user.id] = user;
    this.rowsByName.set(user.username, user);
    this.addToIndexes(user);
  }

  updateUser(user: PanelUser, change: () => void): PanelUser {
    this.removeFromIndexes(user);
    change();
    this.addToIndexes(user);
    return user;
  }

  removeUser(user: PanelUser): void {
    this.rowsById[user.id] = undefined;
    this.rowsByName.delete(user.username);
    this.removeFromIndexes(user);
  }

  findById(id: number): PanelUser | undefined {
    return this.rowsById[id];
  }

  findByUsername(username: string): PanelUser | undefined {
    return this.rowsByName.get(username);
  }

  findByShortUuid(shortUuid: string): PanelUser | undefined {
    const user = this.rowsByCustomShortUuid.get(shortUuid) ?? this.findById(decodeUserId(shortUuid) ?? 0);
    return user && getShortUuid(user) === shortUuid ? user : undefined;
  }

  /** In ascending id order. */
  findByTelegramId(telegramId: number): PanelUser[] {
    return [this.rowsByTelegramId.get(telegramId) ?? []].flat().sort((a, b) => a.id - b.id);
  }

  countSquadMembers(squadUuid: string): number {
    return this.memberCounts.get(squadUuid) ?? 0;
  }

  *iterateAscending(afterId = 0): Generator<PanelUser> {
    for (let id = Math.max(afterId, 0) + 1; id < this.rowsById.length; id++) {
      const user = this.rowsById[id];
      if (user) yield user;
    }
  }

  listRows(): PanelUser[] {
    return this.rowsById.filter((user) => user !== undefined);
  }

  private addToIndexes(user: PanelUser): void {
    user.activeInternalSquads = this.deduplicateSquadList(user.activeInternalSquads);
    this.countMembership(user, 1);
    const shortUuid = user.customCredentials?.shortUuid;
    if (shortUuid) this.rowsByCustomShortUuid.set(shortUuid, user);
    if (user.telegramId === null) return;
    const owners = this.rowsByTelegramId.get(user.telegramId);
    this.rowsByTelegramId.set(user.telegramId, owners ? [owners, user].flat() : user);
  }

  private removeFromIndexes(user: PanelUser): void {
    this.countMembership(user, -1);
    const shortUuid = user.customCredentials?.shortUuid;
    if (shortUuid) this.rowsByCustomShortUuid.delete(shortUuid);
    if (user.telegramId === null) return;
    const others = this.findByTelegramId(user.telegramId).filter((owner) => owner !== user);
    if (others.length > 0) this.rowsByTelegramId.set(user.telegramId, others);
    else this.rowsByTelegramId.delete(user.telegramId);
  }

  private countMembership(user: PanelUser, step: number): void {
    for (const uuid of user.activeInternalSquads)
      this.memberCounts.set(uuid, this.countSquadMembers(uuid) + step);
  }

  private deduplicateSquadList(squadUuids: readonly string[]): readonly string[] {
    const key = squadUuids.join();
    const shared = this.sharedSquadLists.get(key) ?? Object.freeze([...squadUuids]);
    this.sharedSquadLists.set(key, shared);
    return shared;
  }
}

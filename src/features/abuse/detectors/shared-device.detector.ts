import { Injectable } from '@nestjs/common';
import { compact, mapAsync, pick, uniqBy } from 'es-toolkit';
import { DeviceRepository } from '../../../remna/api/device.repository.js';
import { PanelUserStream } from '../../../remna/api/panel-user-stream.js';
import { PanelUserRepository } from '../../../remna/api/panel-user.repository.js';
import type { PanelUserState } from '../../../remna/api/panel-user.schema.js';
import { READ_CONCURRENCY } from '../../../shm/api/bulk-reads.js';
import { UpstreamError } from '../../../upstream/upstream-error.js';
import { AccountOwnerService } from '../suspects/account-owner.service.js';
import { type Finding, MAX_EVIDENCE_IDS, type Subject } from '../suspects/suspects.js';

/** One device on the accounts of more than one customer. */
export interface SharedDevice {
  hwid: string;
  holders: Required<Subject>[];
}

const PAGE_SIZE = 1000;
/** The list has no cursor. Pages overlap, so that a concurrent deletion cannot make the scan skip a device. */
const PAGE_OVERLAP = 50;
/** Above this count, scanning all users is cheaper than one request per id. */
const MAX_LOOKUPS = 200;

@Injectable()
export class SharedDeviceDetector {
  constructor(
    private readonly inventory: DeviceRepository,
    private readonly panelUsers: PanelUserRepository,
    private readonly userStream: PanelUserStream,
    private readonly owners: AccountOwnerService,
  ) {}

  /** Null when the panel has recorded no devices. */
  async findSharedDevices(): Promise<SharedDevice[] | null> {
    const { totalHwidDevices, totalUniqueDevices } = await this.inventory.getStats();
    if (totalHwidDevices === totalUniqueDevices) return totalHwidDevices > 0 ? [] : null;
    const shared = [...Map.groupBy(await this.listAllDevices(), ({ hwid }) => hwid)].filter(
      ([, rows]) => rows.length > 1,
    );
    const accounts = await this.listAccounts(
      new Set(shared.flatMap(([, rows]) => rows.map((row) => row.userId))),
    );
    const byId = new Map(accounts.map((account) => [account.id, account]));
    const clientIdByUsername = await this.owners.findClientIds(accounts.map(({ username }) => username));
    // One device on several services of the same customer is not abuse.
    const getCustomerKey = ({ id, username, telegramId }: PanelUserState): number | string =>
      clientIdByUsername.get(username) ?? (telegramId ? `telegram ${telegramId}` : `account ${id}`);

    return shared.flatMap(([hwid, rows]) => {
      const users = compact(rows.map(({ userId }) => byId.get(userId)));
      const holders = uniqBy(users, getCustomerKey).map((user) => ({
        shm_user_id: clientIdByUsername.get(user.username) ?? null,
        account: pick(user, ['id', 'username']),
      }));
      return holders.length > 1 ? { hwid, holders } : [];
    });
  }

  private async listAllDevices(): Promise<Iterable<{ hwid: string; userId: number }>> {
    const seen = new Map<string, { hwid: string; userId: number }>();
    for (let offset = 0; ; offset += PAGE_SIZE - PAGE_OVERLAP) {
      const { rows, total } = await this.inventory.listPage({ limit: PAGE_SIZE, offset });
      const sizeBefore = seen.size;
      for (const { hwid, userId } of rows) seen.set(`${userId} ${hwid}`, { hwid, userId });
      if (offset > 0 && seen.size - sizeBefore === rows.length) {
        const detail = 'the list changed between pages';
        throw new UpstreamError({
          system: 'remna',
          endpoint: 'GET /api/hwid/devices',
          reason: 'incomplete',
          detail,
        });
      }
      if (offset + rows.length >= total) return seen.values();
    }
  }

  private async listAccounts(ids: ReadonlySet<number>): Promise<PanelUserState[]> {
    if (ids.size <= MAX_LOOKUPS)
      return compact(
        await mapAsync([...ids], (id) => this.panelUsers.findById(id), { concurrency: READ_CONCURRENCY }),
      );
    const matchingUsers: PanelUserState[] = [];
    await this.userStream.resumeScan(await this.userStream.startScan(), (users) => {
      matchingUsers.push(...users.filter(({ id }) => ids.has(id)));
      return true;
    });
    return matchingUsers;
  }
}

export function toSharedDeviceFindings({ hwid, holders }: SharedDevice): Finding[] {
  const sample = holders.slice(0, MAX_EVIDENCE_IDS + 1);
  return holders.map((subject) => ({
    subject,
    evidence: {
      kind: 'shared_device',
      hwid,
      customers: holders.length,
      otherAccounts: sample.filter((other) => other !== subject).map(({ account }) => account.id),
    },
  }));
}

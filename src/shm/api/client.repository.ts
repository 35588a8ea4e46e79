import { Injectable } from '@nestjs/common';
import { uniq } from 'es-toolkit';
import * as z from 'zod';
import { ToolError } from '../../toolkit/index.js';
import type { Page, PageRequest } from '../../upstream/page.js';
import { defineRoute } from '../../upstream/route.js';
import { readInBatches } from './bulk-reads.js';
import {
  CLIENT_IDS,
  CLIENT_PAY_SETTINGS,
  CLIENT_PROFILES,
  CLIENT_SETTINGS,
  CLIENTS,
  PAYERS,
} from './client.schema.js';
import { IdScan } from './id-scan.js';
import type { Where } from './shm-filter.js';
import type { RowOf, ShmTable } from './shm-table.js';
import { ShmClient } from './shm.client.js';

export type Client = RowOf<typeof CLIENTS>;
export type Payer = RowOf<typeof PAYERS>;
export type ClientProfile = RowOf<typeof CLIENT_PROFILES>;
export type ProfileFields = Partial<Omit<ClientProfile, 'user_id' | 'gid'>>;

export const UPDATE_CLIENT = defineRoute('POST /admin/user', z.unknown(), 'writes');

export const ADMIN_GID = 1;

/** SHM omits blocked clients unless the filter names `block`. */
export const ANY_BLOCK_STATE = [0, 1];

@Injectable()
export class ClientRepository {
  constructor(private readonly shm: ShmClient) {}

  /** Uses a filter, because SHM responds to an unknown `?user_id=` with HTTP 500. */
  async findById(userId: number, { fresh = false } = {}): Promise<Client | null> {
    return this.findRow(CLIENTS, userId, fresh);
  }

  listByIds(userIds: Iterable<number>): Promise<Client[]> {
    return readInBatches(
      userIds,
      (user_id) => this.shm.listAllRows(CLIENTS, { where: { user_id, block: ANY_BLOCK_STATE } }),
      1,
    );
  }

  listMatchingAny(
    anyOf: Where[],
    pageRequest: PageRequest,
    where: Where = { block: ANY_BLOCK_STATE },
  ): Promise<Page<Client>> {
    return this.shm.listRows(CLIENTS, { where, anyOf, ...pageRequest });
  }

  listAllMatchingAny(anyOf: Where[]): Promise<Client[]> {
    return this.shm.listAllRows(CLIENTS, { where: { block: ANY_BLOCK_STATE }, anyOf });
  }

  scanBlocked(): IdScan<{ user_id: number }> {
    return new IdScan(this.shm, CLIENT_IDS, 'user_id', { block: 1 });
  }

  async requirePayer(userId: number): Promise<Payer> {
    const payer = await this.findRow(PAYERS, userId);
    if (!payer) throw new ToolError('target_not_found', `There is no such client: user_id=${userId}`);
    return payer;
  }

  async findPaySettings(userId: number): Promise<RowOf<typeof CLIENT_PAY_SETTINGS>['settings']> {
    return (await this.findRow(CLIENT_PAY_SETTINGS, userId))?.settings ?? null;
  }

  findProfile(userId: number): Promise<ClientProfile | null> {
    return this.findRow(CLIENT_PROFILES, userId);
  }

  async updateProfile(userId: number, fields: ProfileFields): Promise<void> {
    await this.shm.call(UPDATE_CLIENT, { body: { user_id: userId, ...fields } });
  }

  /** Whole, with its secrets, for a write that must send it back. */
  async readSettings(userId: number): Promise<Record<string, unknown>> {
    const row = await this.findRow(CLIENT_SETTINGS, userId, true);
    if (!row) throw new ToolError('target_not_found', `There is no such client: user_id=${userId}`);
    return row.settings ?? {};
  }

  /** `settings` replaces the stored value whole. */
  async updateSignIn(
    userId: number,
    fields: { login: string; login2?: string | null; settings?: object },
  ): Promise<void> {
    await this.shm.call(UPDATE_CLIENT, { body: { user_id: userId, ...fields } });
  }

  async updateDiscount(userId: number, discount: number): Promise<void> {
    await this.shm.call(UPDATE_CLIENT, { body: { user_id: userId, discount } });
  }

  private async findRow<Row>(table: ShmTable<Row>, user_id: number, fresh = false): Promise<Row | null> {
    return (
      (await this.shm.listAllRows(table, { where: { user_id, block: ANY_BLOCK_STATE }, fresh }))[0] ?? null
    );
  }
}

/** The ways a Telegram id is recorded on a client: bots register the login `@<id>`. */
export function matchTelegramIds(ids: readonly number[]): Where[] {
  const logins = ids.map((id) => `@${id}`);
  const asText = ids.map(String);
  return [
    { login: logins },
    { login2: logins },
    { 'settings.telegram.chat_id': asText },
    { 'settings.telegram.user_id': asText },
  ];
}

export function getTelegramIds({ settings, login, login2 }: Client): number[] {
  const fromLogins = [login, login2].map((name) => Number(/^@(\d+)$/.exec(name ?? '')?.[1]));
  return uniq(
    [settings?.telegram?.chat_id, settings?.telegram?.user_id, ...fromLogins].filter((id): id is number =>
      Boolean(id),
    ),
  );
}

export function getPhones({ phone }: Client): string[] {
  return (phone ?? '')
    .split(',')
    .map((each) => each.trim())
    .filter(Boolean);
}

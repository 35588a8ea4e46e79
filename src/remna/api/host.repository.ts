import { Injectable } from '@nestjs/common';
import * as z from 'zod';
import {
  type Host,
  type HostRecord,
  hostRecordSchema,
  hostSchema,
  type HostSettings,
} from './host.schema.js';
import { definePanelRoute } from './panel-route.js';
import { RemnaClient } from './remna.client.js';

const LIST_HOSTS = definePanelRoute('GET /api/hosts', z.array(hostSchema));

const LIST_HOST_RECORDS = definePanelRoute('GET /api/hosts', z.array(hostRecordSchema));
export const CREATE_HOST = definePanelRoute('POST /api/hosts', z.unknown(), 'writes');
export const UPDATE_HOST = definePanelRoute('PATCH /api/hosts', z.unknown(), 'writes');
export const DELETE_HOST = definePanelRoute('DELETE /api/hosts/{uuid}', z.unknown(), 'writes');

@Injectable()
export class HostRepository {
  constructor(private readonly remna: RemnaClient) {}

  listHosts(): Promise<Host[]> {
    return this.remna.call(LIST_HOSTS);
  }

  /** With every stored field, including passwords. */
  listHostRecords(): Promise<HostRecord[]> {
    return this.remna.call(LIST_HOST_RECORDS);
  }

  async createHost(body: object): Promise<void> {
    await this.remna.call(CREATE_HOST, { body });
  }

  /** Without `isDisabled` the panel enables the host. Other omitted fields survive. */
  async updateHost(uuid: string, fields: Partial<HostSettings> & { isDisabled: boolean }): Promise<void> {
    await this.remna.call(UPDATE_HOST, { body: { uuid, ...fields } });
  }

  async deleteHost(uuid: string): Promise<void> {
    await this.remna.call(DELETE_HOST, { params: { uuid } });
  }
}

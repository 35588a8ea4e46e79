import { Injectable } from '@nestjs/common';
import * as z from 'zod';
import { defineRoute } from '../../upstream/route.js';
import { EDITABLE_SERVERS, SERVER_GROUPS, SERVERS } from './server.schema.js';
import type { RowOf } from './shm-table.js';
import { ShmClient } from './shm.client.js';

export type Server = RowOf<typeof SERVERS>;
export type ServerGroup = RowOf<typeof SERVER_GROUPS>;
export type ServerResource = 'server' | 'group';
export type RowOperation = 'create' | 'update' | 'delete';

/** The writable columns of a server or a group, exactly as stored. `host` and `settings` hold credentials. */
export interface ServerColumns {
  name?: string | null;
  transport?: string;
  type?: string | null;
  server_gid?: number | null;
  host?: string | null;
  ip?: string | null;
  weight?: number | null;
  enabled?: number;
  settings?: Record<string, unknown> | null;
}

export interface EditableRow {
  id: number;
  columns: ServerColumns;
}

const ROUTES = {
  server: {
    create: defineRoute('PUT /admin/server', z.unknown(), 'writes'),
    update: defineRoute('POST /admin/server', z.unknown(), 'writes'),
    delete: defineRoute('DELETE /admin/server', z.unknown(), 'writes'),
  },
  group: {
    create: defineRoute('PUT /admin/server/group', z.unknown(), 'writes'),
    update: defineRoute('POST /admin/server/group', z.unknown(), 'writes'),
    delete: defineRoute('DELETE /admin/server/group', z.unknown(), 'writes'),
  },
};

export const SERVER_WRITES = Object.values(ROUTES).flatMap((routes) => Object.values(routes));

/** A limit of 0 is no limit. */
export function isFull({ settings, services_count }: Server): boolean {
  return services_count >= (settings?.max_services || Infinity);
}

export function isUsable(server: Server): boolean {
  return server.enabled && !isFull(server);
}

/** Where SHM runs its tasks: an event names a group, and the group yields a server. */
@Injectable()
export class ServerRepository {
  constructor(private readonly shm: ShmClient) {}

  listAll(): Promise<Server[]> {
    return this.shm.listAllRows(SERVERS);
  }

  listGroups(): Promise<ServerGroup[]> {
    return this.shm.listAllRows(SERVER_GROUPS);
  }

  async listEditableRows(resource: ServerResource): Promise<EditableRow[]> {
    if (resource === 'group')
      return (await this.listGroups()).map(({ group_id: id, ...columns }) => ({ id, columns }));
    return (await this.shm.listAllRows(EDITABLE_SERVERS)).map(({ server_id: id, ...columns }) => ({
      id,
      columns,
    }));
  }

  /** `id` is ignored for `create`, and `columns` for `delete`. */
  async writeRow(
    resource: ServerResource,
    operation: RowOperation,
    { id, columns }: EditableRow,
  ): Promise<void> {
    const rowKey = { [`${resource}_id`]: id };
    const requests = {
      create: { body: columns },
      update: { body: { ...rowKey, ...columns } },
      delete: { query: rowKey },
    };
    await this.shm.call(ROUTES[resource][operation], requests[operation]);
  }
}

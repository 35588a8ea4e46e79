import { HetznerError, createInvalidFieldError } from '../hetzner-error.js';
import type { HetznerState } from '../hetzner-state.js';
import type { HetznerRouter } from '../http/hetzner-router.js';
import type { NamedRow, Table } from '../project/table.js';

/** Addresses and images are deleted synchronously, without an action. */
export function registerDeletionRoutes(router: HetznerRouter, state: HetznerState): void {
  const registerDeletion = <Row extends NamedRow & { protection: { delete: boolean } }>(
    plural: string,
    table: Table<Row>,
    findDeletionError: (row: Row) => HetznerError | false,
  ): void =>
    router.registerRoute('delete', `/${plural}/:id`, ({ params }) => {
      const row = table.requireRow(params.id);
      const error = row.protection.delete ? new HetznerError('protected') : findDeletionError(row);
      if (error) throw error;
      table.removeRows(row);
    });
  const checkUnassigned = (serverId: number | null): HetznerError | false =>
    serverId !== null && new HetznerError('must_be_unassigned');

  registerDeletion('floating_ips', state.floatingIps, ({ server }) => checkUnassigned(server));
  registerDeletion('primary_ips', state.primaryIps, ({ assignee_id }) => checkUnassigned(assignee_id));
  registerDeletion(
    'images',
    state.images,
    ({ type }) =>
      type === 'system' && createInvalidFieldError('id', 'only snapshots and backups can be deleted'),
  );
}

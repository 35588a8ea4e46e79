import type { Request } from 'express';
import { pull } from 'es-toolkit';
import * as z from 'zod';
import { HetznerError } from '../hetzner-error.js';
import type { HetznerState } from '../hetzner-state.js';
import type { HetznerRouter } from '../http/hetzner-router.js';
import { listPage } from '../http/listing.js';
import { labels } from '../http/request-fields.js';
import type { Action } from '../project/action-queue.js';
import type { RecordSet, StaticResource } from '../project/records.js';
import { findByIdOrName } from '../project/table.js';

const RECORD_SETS_PATH = '/zones/:id_or_name/rrsets';
const RECORD_SET_PATH = `${RECORD_SETS_PATH}/:rr_name/:rr_type`;

const records = z.array(z.object({ value: z.string().min(1), comment: z.string().optional() })).min(1);
const newRecordSet = z.object({
  name: z.string().min(1).lowercase(),
  type: z.string().uppercase(),
  ttl: z.int().min(60).nullable().default(null),
  labels: labels.default({}),
  records,
});

export function registerZoneRoutes(router: HetznerRouter, state: HetznerState): void {
  const requirePrimaryZone = ({ params }: Request): StaticResource => {
    const zone = findByIdOrName(state.zones.rows, params.id_or_name);
    if (!zone) throw new HetznerError('not_found');
    if (zone.mode !== 'primary') throw new HetznerError('incorrect_zone_mode');
    return zone;
  };
  const listRecordSets = (request: Request): RecordSet[] => {
    const { id } = requirePrimaryZone(request);
    return state.recordSets.filter(({ zone }) => zone === id);
  };
  const requireRecordSet = (request: Request): RecordSet => {
    const { rr_name, rr_type } = request.params;
    const recordSet = listRecordSets(request).find(({ name, type }) => name === rr_name && type === rr_type);
    if (!recordSet) throw new HetznerError('not_found');
    return recordSet;
  };
  const startAction = (command: string, recordSet: RecordSet, effect?: () => void): Action => {
    if (recordSet.protection.change) throw new HetznerError('protected');
    return state.actions.startAction(command, [{ id: recordSet.zone, type: 'zone' }], effect);
  };

  router.registerRoute('get', RECORD_SETS_PATH, (request) => {
    const page = listPage(listRecordSets(request), request.query, ['name', 'type'], state.maxPageSize);
    return { rrsets: page.rows, meta: { pagination: page.pagination } };
  });

  router.registerRoute('get', RECORD_SET_PATH, (request) => ({ rrset: requireRecordSet(request) }));

  router.registerRoute('post', RECORD_SETS_PATH, (request) => {
    const fields = newRecordSet.parse(request.body);
    if (listRecordSets(request).some(({ name, type }) => name === fields.name && type === fields.type))
      throw new HetznerError('uniqueness_error', { fields: [{ name: 'name' }] });
    const rrset = state.addRecordSet(requirePrimaryZone(request), fields);
    return { rrset, action: startAction('create_rrset', rrset) };
  });

  router.registerRoute('post', `${RECORD_SET_PATH}/actions/set_records`, (request) => {
    const recordSet = requireRecordSet(request);
    const changes = z.object({ records }).parse(request.body);
    return { action: startAction('set_rrset_records', recordSet, () => Object.assign(recordSet, changes)) };
  });

  router.registerRoute(
    'delete',
    RECORD_SET_PATH,
    (request) => {
      const recordSet = requireRecordSet(request);
      return { action: startAction('delete_rrset', recordSet, () => pull(state.recordSets, [recordSet])) };
    },
    201,
  );
}

import type { Subject } from '../../../plan/index.js';
import type { PathParams } from '../../api/operation.repository.js';
import type { ApiOperation } from '../../api/operations/operations.js';
import type { HetznerServer } from '../../api/server.repository.js';
import type { NodeOnServer } from '../node-directory.js';
import type { WriteContext } from './change.js';

/** The resource that `operation` acts on. One that does not exist yet has its name as its id. */
export function getTargetSubject(
  { path }: ApiOperation,
  params: PathParams,
  { state, body }: WriteContext,
): Subject {
  if (path.includes('/rrsets')) {
    const name = [params.id_or_name, params.rr_name ?? body.name, params.rr_type ?? body.type].join('/');
    return { system: 'hetzner', type: 'rrset', id: name, name };
  }
  const type = path.replace(/^\/(\w+)s\b.*/, '$1');
  const name =
    [state.name, state.description, body.name].find((value): value is string => Boolean(value)) ?? 'unnamed';
  return { system: 'hetzner', type, id: (state.id as number | undefined) ?? name, name };
}

export function getServerSubject({ id, name }: HetznerServer): Subject {
  return { system: 'hetzner', type: 'server', id, name };
}

export function getNodeSubject({ uuid, name }: NodeOnServer): Subject {
  return { system: 'remna', type: 'node', id: uuid, name };
}

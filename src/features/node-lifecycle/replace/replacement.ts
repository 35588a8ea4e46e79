import type { RecordSetKey } from '../../../hetzner/api/zone.repository.js';
import type { HostReference, NodeReference } from '../footprint/footprint.js';
import type { Priced } from '../order.service.js';
import type { IpOrder } from '../steps/address-trials.js';
import type { ServerOrder } from '../steps/new-server-steps.js';

export interface IpSource {
  mode: 'ip';
  order: Priced<IpOrder>;
  serverId: number;
  oldIpId: number;
}

export interface ServerSource {
  mode: 'server';
  order: Priced<ServerOrder>;
  oldServerId?: number;
}

export interface AddressSource {
  mode: 'address';
  address: string;
  probePorts: number[];
}

/** The stored parameters of `node_replace`. */
export interface Replacement {
  node: NodeReference;
  /** The node's `address`, which may be a name. */
  oldAddress: string;
  oldIp: string;
  source: IpSource | ServerSource | AddressSource;
  hosts: HostReference[];
  recordSets: RecordSetKey[];
  maxTtlSeconds: number;
  /** Enabled hosts of the node that neither `hosts` nor `recordSets` moves. */
  unmovedHosts: HostReference[];
  warnings: string[];
}

import type { Decimal } from 'decimal.js';
import { DAY_MS } from '../../../common/time.js';
import type { Image } from '../../../hetzner/api/image.repository.js';
import type { LoadBalancer } from '../../../hetzner/api/load-balancer.repository.js';
import type { Pricing } from '../../../hetzner/api/pricing.repository.js';
import type { HetznerServer } from '../../../hetzner/api/server.repository.js';
import { findVolumeServerId, type Volume } from '../../../hetzner/api/volume.repository.js';
import {
  addBackupSurcharge,
  computeStoragePrice,
  getIpPrice,
  getMonthlyPrice,
  getPrimaryIpPrice,
  ZERO_PRICE,
} from '../../../hetzner/domain/pricing/list-prices.js';
import type { Project } from '../placement/placement.service.js';
import type { HetznerCostReport } from './hetzner-cost.schema.js';

const OLD_SNAPSHOT_DAYS = 90;

export interface Inventory extends Project {
  pricing: Pricing;
  volumes: Volume[];
  snapshots: Image[];
  loadBalancers: LoadBalancer[];
}

/** A resource that Hetzner bills. */
export interface Charge {
  kind: HetznerCostReport['unused'][number]['kind'];
  id: number;
  name?: string;
  /** Null when no price is listed. */
  monthly: Decimal | null;
  /** The server that the resource is attached to. */
  serverId?: number | null;
  /** The reason that the resource appears unused. */
  unused: string | false;
}

export function listCharges({ pricing, ...resources }: Inventory): Charge[] {
  const snapshotCutoff = Date.now() - OLD_SNAPSHOT_DAYS * DAY_MS;
  return [
    ...resources.servers.map((server): Charge => ({
      kind: 'server',
      id: server.id,
      name: server.name,
      monthly: getServerPrice(server, pricing),
      serverId: server.id,
      unused: server.status === 'off' && 'off_and_still_billed',
    })),
    ...resources.primaryIps.map(({ id, name, type, location, assignee_id }): Charge => ({
      kind: 'primary_ip',
      id,
      name,

      monthly: getPrimaryIpPrice(pricing, type, location.name),
      serverId: assignee_id,
      unused: assignee_id === null && 'unassigned',
    })),
    ...resources.floatingIps.map(({ id, name, type, home_location, server }): Charge => ({
      kind: 'floating_ip',
      id,
      name,
      monthly: getIpPrice(pricing.floating_ips, type, home_location.name),
      serverId: server,
      unused: server === null && 'unassigned',
    })),
    ...resources.volumes.map((volume): Charge => {
      const serverId = findVolumeServerId(volume, resources.servers);
      return {
        kind: 'volume',
        id: volume.id,
        name: volume.name,
        monthly: computeStoragePrice(pricing.volume, volume.size),
        serverId,
        unused: serverId === null && 'unattached',
      };
    }),
    ...resources.snapshots.map(({ id, image_size, created }): Charge => ({
      kind: 'snapshot',
      id,
      monthly: image_size === null ? null : computeStoragePrice(pricing.image, image_size),
      unused: Date.parse(created) < snapshotCutoff && `older_than_${OLD_SNAPSHOT_DAYS}_days`,
    })),
    ...resources.loadBalancers.map(({ id, name, load_balancer_type, location, targets }): Charge => ({
      kind: 'load_balancer',
      id,
      name,
      monthly: getMonthlyPrice(load_balancer_type, location.name),
      unused: targets.length === 0 && 'no_targets',
    })),
  ];
}

/** Null when any amount is null. */
export function sumPrices(amounts: (Decimal | null)[]): Decimal | null {
  return amounts.reduce<Decimal | null>((sum, amount) => sum && amount && sum.plus(amount), ZERO_PRICE);
}

export function sumCharges(charges: Charge[]): Decimal | null {
  return sumPrices(charges.map(({ monthly }) => monthly));
}

/** The charges of `servers`, including their backups, addresses and volumes. */
export function selectServerCharges(servers: HetznerServer[], charges: Charge[]): Charge[] {
  return charges.filter(({ serverId }) => servers.some(({ id }) => id === serverId));
}

export function roundPrice(amount: Decimal | null | undefined, decimals = 2): number | null {
  return amount?.toDecimalPlaces(decimals).toNumber() ?? null;
}

function getServerPrice(
  { server_type, location, backup_window }: HetznerServer,
  pricing: Pricing,
): Decimal | null {
  return addBackupSurcharge(getMonthlyPrice(server_type, location.name), backup_window, pricing);
}

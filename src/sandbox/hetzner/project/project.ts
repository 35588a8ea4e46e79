import { remove } from 'es-toolkit';
import type { SandboxClock } from '../../clock.js';
import { ActionQueue } from './action-queue.js';
import { FALKENSTEIN, type Location, SMALL_SERVER } from './catalogue.js';
import { matchesTarget } from './firewalls.js';
import type {
  Address,
  Firewall,
  StaticResource,
  FloatingIp,
  Image,
  PrimaryIp,
  Server,
  Volume,
} from './records.js';
import { Table } from './table.js';

const DISK_USAGE_RATIO = 0.25;

export type NewServer = Partial<Server> & {
  name: string;
  /** Null for a server without such an address. One is invented by default. */
  ipv4?: string | null;
  ipv6?: string | null;
};

/** The resources of one Hetzner Cloud project. */
export class Project {
  readonly servers: Table<Server>;
  readonly primaryIps: Table<PrimaryIp>;
  readonly floatingIps: Table<FloatingIp>;
  readonly volumes: Table<Volume>;
  readonly images: Table<Image>;
  readonly firewalls: Table<Firewall>;
  readonly loadBalancers: Table<StaticResource>;
  readonly sshKeys: Table<StaticResource>;
  readonly zones: Table<StaticResource>;
  readonly actions: ActionQueue;

  constructor(readonly clock: SandboxClock) {
    this.servers = new Table(1000, clock);
    this.primaryIps = new Table(10_000, clock);
    this.floatingIps = new Table(20_000, clock);
    this.volumes = new Table(30_000, clock);
    this.images = new Table(40_000, clock);
    this.firewalls = new Table(50_000, clock);
    this.loadBalancers = new Table(60_000, clock);
    this.sshKeys = new Table(70_000, clock);
    this.zones = new Table(80_000, clock);
    this.actions = new ActionQueue(clock);
  }

  addServer({ ipv4, ipv6, ...fields }: NewServer): Server {
    const server = this.servers.addRow((defaults) => ({
      ...defaults,
      status: 'running',
      server_type: SMALL_SERVER,
      location: FALKENSTEIN,
      image: this.images.rows[0] ?? null,
      primary_disk_size: (fields.server_type ?? SMALL_SERVER).disk,
      rescue_enabled: false,
      backup_window: null,
      outgoing_traffic: 0,
      ingoing_traffic: 0,
      protection: { delete: false, rebuild: false },
      ...fields,
    }));
    const owner = { assignee_id: server.id, location: server.location, auto_delete: true };
    if (ipv4 !== null) this.addPrimaryIp({ ...owner, type: 'ipv4', ...(ipv4 && { ip: ipv4 }) });
    if (ipv6 !== null) this.addPrimaryIp({ ...owner, type: 'ipv6', ...(ipv6 && { ip: ipv6 }) });
    return server;
  }

  /** Backups go with the server. Volumes, floating IPs and primary IPs without `auto_delete` stay. */
  removeServer(server: Server): void {
    for (const ip of this.listPrimaryIps(server)) {
      if (ip.auto_delete) this.primaryIps.removeRows(ip);
      else ip.assignee_id = null;
    }
    for (const attached of [...this.listVolumes(server), ...this.listFloatingIps(server)])
      attached.server = null;
    for (const { applied_to } of this.firewalls.rows) {
      remove(applied_to, (target) => target.type === 'server' && matchesTarget(target, server));
    }
    this.removeServerBackups(server);
    this.servers.removeRows(server);
  }

  addPrimaryIp(fields: Partial<PrimaryIp> = {}): PrimaryIp {
    return this.primaryIps.addRow((defaults) => ({
      ...defaults,
      ...generateAddress(defaults.id, fields.type),
      location: FALKENSTEIN,
      auto_delete: false,
      assignee_type: 'server',
      assignee_id: null,
      ...fields,
    }));
  }

  addFloatingIp(fields: Partial<FloatingIp> = {}): FloatingIp {
    return this.floatingIps.addRow((defaults) => ({
      ...defaults,
      ...generateAddress(defaults.id, fields.type),
      description: null,
      home_location: FALKENSTEIN,
      server: null,
      ...fields,
    }));
  }

  addVolume(name: string, size: number, location: Location, fields: Partial<Volume> = {}): Volume {
    return this.volumes.addRow((defaults) => ({
      ...defaults,
      name,
      size,
      location,
      status: 'available',
      server: null,
      format: null,
      linux_device: `/dev/disk/by-id/scsi-0HC_Volume_${defaults.id}`,
      protection: { delete: false },
      ...fields,
    }));
  }

  addImage(fields: Partial<Image>): Image {
    return this.images.addRow((defaults) => ({
      ...defaults,
      name: null,
      type: 'snapshot',
      status: 'available',
      description: '',
      image_size: null,
      disk_size: 5,
      created_from: null,
      bound_to: null,
      os_flavor: 'ubuntu',
      os_version: null,
      architecture: 'x86',
      protection: { delete: false },
      deprecated: null,
      deleted: null,
      ...fields,
    }));
  }

  addServerImage(server: Server, fields: Partial<Image>): Image {
    return this.addImage({
      image_size: server.primary_disk_size * DISK_USAGE_RATIO,
      disk_size: server.primary_disk_size,
      created_from: { id: server.id, name: server.name },
      bound_to: fields.type === 'backup' ? server.id : null,
      os_flavor: server.image?.os_flavor ?? 'unknown',
      architecture: server.server_type.architecture,
      ...fields,
    });
  }

  removeServerBackups(server: Server): void {
    remove(this.images.rows, (image) => image.bound_to === server.id);
  }

  addFirewall(name: string, fields: Partial<Firewall> = {}): Firewall {
    return this.firewalls.addRow((defaults) => ({ ...defaults, name, rules: [], applied_to: [], ...fields }));
  }

  listPrimaryIps(server: Server): PrimaryIp[] {
    return this.primaryIps.rows.filter((ip) => ip.assignee_id === server.id);
  }

  findPrimaryIp(server: Server, type: Address['type']): PrimaryIp | undefined {
    return this.listPrimaryIps(server).find((ip) => ip.type === type);
  }

  listFloatingIps(server: Server): FloatingIp[] {
    return this.floatingIps.rows.filter((ip) => ip.server === server.id);
  }

  listVolumes(server: Server): Volume[] {
    return this.volumes.rows.filter((volume) => volume.server === server.id);
  }
}

/** From reserved ranges that the simulated panel does not use, so that nothing matches a node by chance. */
function generateAddress(
  id: number,
  type: Address['type'] = 'ipv4',
): Omit<Address, 'id' | 'labels' | 'created'> {
  const ip =
    type === 'ipv4' ? `198.18.${(id >> 8) & 255}.${id & 255}` : `2001:db8:c10d:${id.toString(16)}::/64`;
  return { name: `${type}-${id}`, type, ip, blocked: false, dns_ptr: [], protection: { delete: false } };
}

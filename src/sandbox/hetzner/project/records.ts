import type { Location, ServerType } from './catalogue.js';

export type Labels = Record<string, string>;

/** Records use the API's field names, so that most are serialised unchanged. */
export interface Resource {
  id: number;
  name: string;
  labels: Labels;
  created: string;
}

export interface Server extends Resource {
  status: 'initializing' | 'running' | 'off';
  server_type: ServerType;
  location: Location;
  image: Image | null;
  primary_disk_size: number;
  rescue_enabled: boolean;
  backup_window: string | null;
  outgoing_traffic: number | null;
  ingoing_traffic: number | null;
  protection: { delete: boolean; rebuild: boolean };
}

export interface Image extends Omit<Resource, 'name'> {
  name: string | null;
  type: 'system' | 'snapshot' | 'backup';
  status: 'available' | 'creating';
  description: string;
  image_size: number | null;
  disk_size: number;
  created_from: { id: number; name: string } | null;
  bound_to: number | null;
  os_flavor: string;
  os_version: string | null;
  architecture: ServerType['architecture'];
  protection: { delete: boolean };
  deprecated: string | null;
  deleted: null;
}

export interface Address extends Resource {
  type: 'ipv4' | 'ipv6';
  /** An IPv6 address is a /64 range. */
  ip: string;
  blocked: boolean;
  dns_ptr: { ip: string; dns_ptr: string }[];
  protection: { delete: boolean };
}

export interface PrimaryIp extends Address {
  location: Location;
  auto_delete: boolean;
  assignee_type: 'server';
  assignee_id: number | null;
}

export interface FloatingIp extends Address {
  description: string | null;
  home_location: Location;
  server: number | null;
}

export interface Volume extends Resource {
  status: 'available' | 'creating';
  size: number;
  server: number | null;
  location: Location;
  format: string | null;
  linux_device: string;
  protection: { delete: boolean };
}

export interface FirewallRule {
  direction: 'in' | 'out';
  protocol: 'tcp' | 'udp' | 'icmp' | 'esp' | 'gre';
  port: string | null;
  source_ips: string[];
  destination_ips: string[];
  description: string | null;
}

export type FirewallTarget =
  | { type: 'server'; server: { id: number } }
  | { type: 'label_selector'; label_selector: { selector: string } };

export interface Firewall extends Resource {
  rules: FirewallRule[];
  applied_to: FirewallTarget[];
}

export interface RecordSet {
  id: string;
  zone: number;
  name: string;
  type: string;
  ttl: number | null;
  labels: Labels;
  protection: { change: boolean };
  records: { value: string; comment?: string }[];
}

/** A resource that the simulator serves but never changes. */
export type StaticResource = Resource & Record<string, unknown>;

export function formatApiTime(epochMs: number): string {
  return new Date(epochMs).toISOString().replace(/\.\d+Z$/, 'Z');
}

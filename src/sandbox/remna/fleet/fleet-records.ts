export interface XrayInbound {
  tag: string;
  port: number;
  protocol: string;
  listen?: string;
  settings: object;
  sniffing?: object;
  streamSettings?: { network: string; security: string; [setting: string]: unknown };
}

export interface XrayConfig {
  log?: object;
  routing?: { rules: object[] };
  inbounds: XrayInbound[];
  outbounds: object[];
}

export interface Inbound {
  uuid: string;
  profileUuid: string;
  tag: string;
  type: string;
  network: string | null;
  security: string | null;
  port: number;
  rawInbound: XrayInbound;
}

export interface ConfigProfile {
  uuid: string;
  name: string;
  config: XrayConfig;
  inbounds: Inbound[];
  createdAt: number;
}

export type NodeCondition = 'connected' | 'disconnected' | 'disabled';

export interface PanelNode {
  uuid: string;
  id: number;
  name: string;
  address: string;
  countryCode: string;
  condition: NodeCondition;
  profileUuid: string | null;
  inboundUuids: string[];
  pluginUuid?: string;
  integrationUuids?: string[];
  /** Traffic in bytes on each past day. */
  dailyBytes?: number;
  tags: string[];
  note: string | null;
  usersOnline: number;
  trafficUsedBytes: number;
  /** Fields that the simulator only stores, under their names in the API. */
  settings?: object;
  /** Commands that the panel has sent to the node, oldest first. */
  commands?: ('start' | 'forced start' | 'stop' | 'sync plugin')[];
  lastStatusChange: number;
  createdAt: number;
}

export interface Host {
  uuid: string;
  remark: string;
  address: string;
  port: number;
  sni: string | null;
  isDisabled: boolean;
  isHidden?: boolean;
  excludedSquadUuids?: string[];
  excludedFormats?: string[];
  finalMask: object | null;
  profileUuid: string;
  inboundUuid: string | null;
  nodeUuids: string[];
  /** Fields that the simulator only stores, under their names in the API. */
  settings?: object;
}

export interface InternalSquad {
  uuid: string;
  name: string;
  inboundUuids: string[];
  createdAt: number;
}

export interface NodeIntegration {
  uuid: string;
  name: string;
  description: string | null;
  config: object;
}

export interface SharedList {
  name: string;
  type: string;
  items: string[];
}

export interface HwidSettings {
  enabled: boolean;
  fallbackDeviceLimit: number;
  maxDevicesAnnounce: string | null;
}

export interface ExternalSquad {
  uuid: string;
  name: string;
  templateTypes: string[];
  hostOverrides: object | null;
  hwidSettings?: HwidSettings | null;
  responseHeadersAdd: Record<string, string>;
  createdAt: number;
}

export interface NodePlugin {
  uuid: string;
  name: string;
  pluginConfig: object;
}

export interface TorrentReport {
  id: number;
  userId: number;
  nodeUuid: string;
  ip: string;
  createdAt: number;
}

export interface InfraProvider {
  uuid: string;
  name: string;
  loginUrl: string | null;
  createdAt: number;
}

export interface BilledServer {
  uuid: string;
  providerUuid: string;
  nodeUuid: string | null;
  name: string | null;
  nextBillingAt: number;
  createdAt: number;
}

export interface Bill {
  uuid: string;
  providerUuid: string;
  amount: number;
  billedAt: number;
}

import { HOUR_MS } from '../../units.js';
import type { ConfigProfile, InternalSquad, NodeCondition } from './fleet-records.js';
import type { Fleet } from './fleet.js';
import {
  REALITY_TARGET_DOMAIN,
  buildHysteriaConfig,
  buildRealityConfig,
  buildSalamanderMask,
} from './xray-configs.js';

const FLEET_AGE_MS = 400 * 24 * HOUR_MS;
const BYTES_PER_ONLINE_USER = 19_000_000_000;

export interface DefaultSquads {
  /** Reaches three connected nodes and a disabled one. */
  main: InternalSquad;
  /** The main squad's nodes and the Hysteria node. */
  premium: InternalSquad;
  /** Its only node is disconnected. */
  nodeDown: InternalSquad;
}

type NodeFixture = [
  name: string,
  remark: string,
  address: string,
  condition: NodeCondition,
  usersOnline: number,
];

const REALITY_NODES: NodeFixture[] = [
  ['DE-1', 'Germany 1', '192.0.2.11', 'connected', 212],
  ['DE-2', 'Germany 2', '192.0.2.12', 'connected', 187],
  ['FI-1', 'Finland', '198.51.100.21', 'connected', 96],
  ['US-1', 'United States', '203.0.113.41', 'disabled', 0],
];
const HYSTERIA_NODES: NodeFixture[] = [['NL-1', 'Netherlands', '198.51.100.31', 'connected', 58]];
const REGIONAL_NODES: NodeFixture[] = [['TR-1', 'Turkey', '203.0.113.51', 'disconnected', 0]];

export function populateDefaultFleet(fleet: Fleet, now: number): DefaultSquads {
  const createdAt = now - FLEET_AGE_MS;
  const reality = fleet.addProfile('Reality-Main', buildRealityConfig('VLESS_REALITY', 443), createdAt);
  const hysteria = fleet.addProfile('Hysteria-Main', buildHysteriaConfig('HY2_MAIN', 8443), createdAt);
  const regional = fleet.addProfile('Reality-Turkey', buildRealityConfig('VLESS_TURKEY', 2053), createdAt);

  for (const fixture of REALITY_NODES) addNodeWithHosts(fleet, reality, fixture, now);
  for (const fixture of HYSTERIA_NODES) addNodeWithHosts(fleet, hysteria, fixture, now);
  for (const fixture of REGIONAL_NODES) addNodeWithHosts(fleet, regional, fixture, now);

  fleet.integrations.push({
    uuid: fleet.generateUuid(),
    name: 'Metrics exporter',
    description: 'Pushes node metrics to monitoring',
    config: { exampleExporter: { apiToken: 'EXAMPLE-integration-token' } },
  });
  fleet.sharedLists.push({ name: 'office', type: 'ipList', items: ['192.0.2.0/24', '198.51.100.9'] });

  const addSquad = (name: string, profiles: ConfigProfile[]): InternalSquad =>
    fleet.addSquad({ name, inboundUuids: profiles.flatMap(listInboundUuids), createdAt });
  return {
    main: addSquad('Standard', [reality]),
    premium: addSquad('Premium', [reality, hysteria]),
    nodeDown: addSquad('Turkey', [regional]),
  };
}

function addNodeWithHosts(fleet: Fleet, profile: ConfigProfile, fixture: NodeFixture, now: number): void {
  const [name, remark, address, condition, usersOnline] = fixture;
  const node = fleet.addNode({
    name,
    address,
    countryCode: name.slice(0, 2),
    condition,
    profileUuid: profile.uuid,
    inboundUuids: listInboundUuids(profile),
    tags: [],
    note: condition === 'disabled' ? 'Being moved to another provider' : null,
    usersOnline,
    dailyBytes: (usersOnline * BYTES_PER_ONLINE_USER) / 20,
    trafficUsedBytes: usersOnline * BYTES_PER_ONLINE_USER,
    lastStatusChange: now - (condition === 'disconnected' ? 3 : 120) * HOUR_MS,
    createdAt: profile.createdAt,
  });
  for (const inbound of profile.inbounds) {
    fleet.addHost({
      remark,
      address: `${name.replace('-', '').toLowerCase()}.example.com`,
      port: inbound.port,
      sni: inbound.security === 'reality' ? REALITY_TARGET_DOMAIN : null,
      isDisabled: condition === 'disabled',
      finalMask: inbound.type === 'hysteria' ? buildSalamanderMask() : null,
      profileUuid: profile.uuid,
      inboundUuid: inbound.uuid,
      nodeUuids: [node.uuid],
    });
  }
}

function listInboundUuids(profile: ConfigProfile): string[] {
  return profile.inbounds.map((inbound) => inbound.uuid);
}

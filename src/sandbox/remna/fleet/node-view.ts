import { GIB } from '../../units.js';
import { formatIsoTime } from '../iso-time.js';
import type { PanelNode } from './fleet-records.js';
import type { Fleet } from './fleet.js';

const NODE_PORT = 2222;

export function renderNode(node: PanelNode, fleet: Fleet, now: number): object {
  const isConnected = node.condition === 'connected';
  const uptimeSeconds = Math.floor((now - node.lastStatusChange) / 1000);
  return {
    uuid: node.uuid,
    id: node.id,
    name: node.name,
    address: node.address,
    port: NODE_PORT,
    proxyUrl: null,
    isConnected,
    isConnecting: false,
    isDisabled: node.condition === 'disabled',
    lastStatusChange: formatIsoTime(node.lastStatusChange),
    // The panel stores the error as JSON, quotes included.
    lastStatusMessage:
      node.condition === 'disconnected' ? `"connect ECONNREFUSED ${node.address}:${NODE_PORT}"` : null,
    trafficResetDay: 1,
    consumptionMultiplier: 1,
    nodeConsumptionMultiplier: 1,
    isTrafficTrackingActive: false,
    trafficLimitBytes: 0,
    trafficUsedBytes: node.trafficUsedBytes,
    notifyPercent: 0,
    note: node.note,
    viewPosition: fleet.nodes.indexOf(node) + 1,
    countryCode: node.countryCode,
    tags: node.tags,
    integrationUuids: node.integrationUuids ?? [],
    ips: [{ ip: node.address, status: 'INBOUND' }],
    createdAt: formatIsoTime(node.createdAt),
    updatedAt: formatIsoTime(isConnected ? now : node.lastStatusChange),
    configProfile: {
      activeConfigProfileUuid: node.profileUuid,
      activeInbounds: fleet.findInbounds(node.inboundUuids),
    },
    providerUuid: null,
    provider: null,
    activePluginUuid: node.pluginUuid ?? null,
    xrayUptime: isConnected ? uptimeSeconds : 0,
    usersOnline: isConnected ? node.usersOnline : 0,
    system: isConnected ? renderSystemReport(node, uptimeSeconds) : null,
    versions: isConnected ? { xray: '26.6.27', node: '3.3.2' } : null,
    ...node.settings,
  };
}

/** The form of a node that is embedded in other objects. */
export function renderNodeSummary({ uuid, name, countryCode }: PanelNode): object {
  return { uuid, name, countryCode };
}

function renderSystemReport(node: PanelNode, uptimeSeconds: number): object {
  const bytesPerSecond = node.usersOnline * 45_000;
  return {
    info: {
      arch: 'x64',
      cpus: 2,
      cpuModel: 'Example CPU',
      memoryTotal: 4 * GIB,
      hostname: node.name.toLowerCase(),
      platform: 'linux',
      release: '6.1.0',
      type: 'Linux',
      version: '#1 SMP',
      networkInterfaces: ['lo', 'eth0'],
    },
    stats: {
      memoryFree: 3 * GIB,
      memoryUsed: GIB,
      uptime: uptimeSeconds,
      loadAvg: [0.2, 0.3, 0.25],
      interface: {
        interface: 'eth0',
        rxBytesPerSec: bytesPerSecond,
        txBytesPerSec: bytesPerSecond,
        rxTotal: node.trafficUsedBytes,
        txTotal: node.trafficUsedBytes,
      },
    },
  };
}

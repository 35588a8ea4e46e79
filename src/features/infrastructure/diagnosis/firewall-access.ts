import { type AddressFamily, containsAnyAddress, getAddressFamily } from '../../../common/addresses.js';
import { type Firewall, listFirewallServerIds } from '../../../hetzner/api/firewall.repository.js';
import type { HetznerServer } from '../../../hetzner/api/server.repository.js';
import type { Inbound } from '../../../remna/api/node.schema.js';
import type { PortCheck } from './node-diagnosis.schema.js';

export type Port = Omit<PortCheck, 'access'>;

const UDP_TRANSPORTS = new Set(['hysteria', 'hysteria2', 'wireguard', 'tuic', 'kcp', 'mkcp', 'quic']);

export function getInboundProtocol({ type, network }: Inbound): Port['protocol'] {
  return UDP_TRANSPORTS.has(type) || UDP_TRANSPORTS.has(network ?? '') ? 'udp' : 'tcp';
}

/** Null while a firewall is pending, or when `server` references one that `firewalls` lacks. */
export function listAppliedFirewalls(server: HetznerServer, firewalls: Firewall[]): Firewall[] | null {
  const references = server.public_net.firewalls ?? [];
  const isSettled = references.every(
    ({ id, status }) => status !== 'pending' && firewalls.some((each) => each.id === id),
  );
  if (!isSettled) return null;
  return firewalls.filter(
    (each) => references.some(({ id }) => id === each.id) || listFirewallServerIds(each).includes(server.id),
  );
}

/** Without a firewall every port is open; with any, only the ports that some rule allows. */
export function classifyPortAccess(
  { protocol, port }: Port,
  firewalls: Firewall[] | null,
  families: AddressFamily[],
): PortCheck['access'] {
  if (!firewalls) return 'unknown';
  if (firewalls.length === 0) return 'open';
  const sources = firewalls
    .flatMap(({ rules }) => rules)
    .filter((rule) => rule.direction === 'in' && rule.protocol === protocol && includesPort(rule.port, port))
    .flatMap(({ source_ips }) => source_ips)
    .filter((source) => families.includes(getAddressFamily(source)));
  if (sources.length === 0) return 'closed';
  return sources.some((source) => source.endsWith('/0')) ? 'open' : 'some_sources';
}

/**
 * Outbound traffic is unrestricted until one outbound rule exists, and then limited to what the rules allow.
 * `limited`: HTTPS to any address is allowed, or traffic to one of `peerIps`, to which the node may forward.
 */
export function classifyOutboundAccess(
  firewalls: Firewall[],
  family: AddressFamily,
  peerIps: string[],
): 'open' | 'limited' | 'closed' {
  const rules = listOutboundRules(firewalls);
  const isAnyAddress = (range: string): boolean => range.endsWith('/0');
  const isAllowed = (protocol: string, ports: number[]): boolean =>
    rules.some(
      (rule) =>
        rule.protocol === protocol &&
        ports.every((port) => includesPort(rule.port, port)) &&
        rule.destination_ips.some((range) => isAnyAddress(range) && getAddressFamily(range) === family),
    );
  if (rules.length === 0 || (isAllowed('tcp', [1, 65_535]) && isAllowed('udp', [1, 65_535]))) return 'open';
  const reachesPeer = rules
    .filter(({ protocol }) => protocol !== 'icmp')
    .flatMap(({ destination_ips }) => destination_ips)
    .some((range) => !isAnyAddress(range) && containsAnyAddress(range, peerIps));
  return isAllowed('tcp', [443]) || reachesPeer ? 'limited' : 'closed';
}

export function listOutboundRules(firewalls: Firewall[]): Firewall['rules'] {
  return firewalls.flatMap(({ rules }) => rules).filter(({ direction }) => direction === 'out');
}

function includesPort(range: string | null | undefined, port: number): boolean {
  if (!range || range === 'any') return true;
  const [first, last = first] = range.split('-');
  return port >= Number(first) && port <= Number(last);
}

import { compact, range } from 'es-toolkit';
import ipaddr from 'ipaddr.js';
import type { EffectDescriptions } from '../../../plan/policy/build-effects.js';
import type { Firewall } from '../../api/firewall.repository.js';
import type { HetznerServer } from '../../api/server.repository.js';
import { matchesSelector } from './label-selector.js';

export type FirewallConfig = Pick<Firewall, 'id' | 'rules' | 'applied_to'>;

type Direction = 'in' | 'out';

/** One rule, for one of its address ranges. */
interface Permission {
  protocol: string;
  cidr: string;
  firstPort: number;
  lastPort: number;
}

/** A limit on the total, so that opening ports a few at a time cannot bypass it. */
const MAX_ROUTINE_OPEN_PORTS = 32;
const MAX_PORT = 65_535;

export function selectFirewalls(
  firewalls: FirewallConfig[],
  { id, labels }: Pick<HetznerServer, 'id' | 'labels'>,
): FirewallConfig[] {
  return firewalls.filter(({ applied_to }) =>
    applied_to.some(({ type, server, label_selector }) =>
      type === 'server' ? server?.id === id : matchesSelector(label_selector?.selector ?? '', labels),
    ),
  );
}

/** The effects on a server whose firewalls change from `before` to `after`. */
export function compareFirewalls(before: FirewallConfig[], after: FirewallConfig[]): EffectDescriptions[] {
  const isFirewallRemoved = before.some(({ id }) => !after.some((firewall) => firewall.id === id));
  return [
    ...(isFirewallRemoved ? [{ safeguardRemoved: 'A firewall no longer applies to a server.' }] : []),
    ...(['in', 'out'] as const).flatMap((direction) =>
      comparePermissions(listPermissions(before, direction), listPermissions(after, direction), direction),
    ),
  ];
}

/** Null is unfiltered: any firewall filters inbound traffic, and only an outbound rule filters outbound. */
function listPermissions(firewalls: FirewallConfig[], direction: Direction): Permission[] | null {
  const rules = firewalls
    .flatMap((firewall) => firewall.rules)
    .filter((rule) => rule.direction === direction);
  if ((direction === 'in' ? firewalls : rules).length === 0) return null;
  return rules.flatMap(({ protocol, port, source_ips, destination_ips }) => {
    const [firstPort, lastPort] = parsePortRange(protocol, port);
    const cidrs = direction === 'in' ? source_ips : destination_ips;
    return cidrs.map((cidr) => ({ protocol, cidr, firstPort, lastPort }));
  });
}

/** A protocol without ports counts as the single port 0. */
function parsePortRange(protocol: string, port: string | null | undefined): [number, number] {
  if (protocol !== 'tcp' && protocol !== 'udp') return [0, 0];
  const [, first, last = first] = /^(\d+)(?:-(\d+))?$/.exec(port ?? '') ?? [];
  return first ? [Math.min(Number(first), MAX_PORT), Math.min(Number(last), MAX_PORT)] : [1, MAX_PORT];
}

function comparePermissions(
  before: Permission[] | null,
  after: Permission[] | null,
  direction: Direction,
): EffectDescriptions[] {
  const traffic = `${direction}bound traffic`;
  const blocks = { infrastructureDisrupted: `It blocks ${traffic} that is allowed now.` };
  if (!before) return after ? [blocks] : [];
  if (!after) return [{ safeguardRemoved: `A server's ${traffic} is no longer filtered.` }];

  const added = after.filter((permission) => !isCovered(permission, before));
  // Opening a closed port is a repair; a port that is open to some addresses was restricted on purpose.
  const removesRestriction = added.some((permission) =>
    before.some(
      (existing) =>
        hasPortOverlap(permission, existing) && !areSharedPortsAllowed(permission, existing, before),
    ),
  );
  return compact([
    before.some((permission) => !isCovered(permission, after)) && blocks,
    removesRestriction && {
      safeguardRemoved: `It allows ${traffic} for more addresses on a restricted port.`,
    },
    added.length > 0 &&
      countPorts(after) > MAX_ROUTINE_OPEN_PORTS && {
        safeguardRemoved: `It allows more ${traffic}, leaving over ${MAX_ROUTINE_OPEN_PORTS} ports open.`,
      },
  ]);
}

function hasPortOverlap(left: Permission, right: Permission): boolean {
  return (
    left.protocol === right.protocol && left.firstPort <= right.lastPort && right.firstPort <= left.lastPort
  );
}

/** Whether `before` already allows `added` on the ports that it shares with `existing`. */
function areSharedPortsAllowed(added: Permission, existing: Permission, before: Permission[]): boolean {
  const firstPort = Math.max(added.firstPort, existing.firstPort);
  const lastPort = Math.min(added.lastPort, existing.lastPort);
  return isCovered({ ...added, firstPort, lastPort }, before);
}

/** Port ranges are merged and address ranges are not, which can only err towards "not covered". */
function isCovered({ protocol, cidr, firstPort, lastPort }: Permission, permissions: Permission[]): boolean {
  const firstUncoveredPort = permissions
    .filter((each) => each.protocol === protocol && containsCidr(each.cidr, cidr))
    .toSorted((a, b) => a.firstPort - b.firstPort)
    .reduce((port, each) => (each.firstPort <= port ? Math.max(port, each.lastPort + 1) : port), firstPort);
  return firstUncoveredPort > lastPort;
}

function containsCidr(outer: string, inner: string): boolean {
  if (outer === inner) return true;
  if (!ipaddr.isValidCIDR(outer) || !ipaddr.isValidCIDR(inner)) return false;
  const [outerAddress, outerBits] = ipaddr.parseCIDR(outer);
  const [innerAddress, innerBits] = ipaddr.parseCIDR(inner);
  return (
    outerAddress.kind() === innerAddress.kind() &&
    outerBits <= innerBits &&
    innerAddress.match(outerAddress, outerBits)
  );
}

/** Exact up to `MAX_ROUTINE_OPEN_PORTS`. */
function countPorts(permissions: Permission[]): number {
  const ports = permissions.flatMap(({ protocol, firstPort, lastPort }) =>
    range(firstPort, Math.min(lastPort, firstPort + MAX_ROUTINE_OPEN_PORTS) + 1).map(
      (port) => `${protocol}/${port}`,
    ),
  );
  return new Set(ports).size;
}

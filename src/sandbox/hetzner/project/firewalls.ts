import { parseSelector } from './label-selector.js';
import type { Firewall, FirewallRule, FirewallTarget, Server } from './records.js';

export function buildInboundRule(protocol: 'tcp' | 'udp', port: string): FirewallRule {
  const source_ips = ['0.0.0.0/0', '::/0'];
  return { direction: 'in', protocol, port, source_ips, destination_ips: [], description: null };
}

export function buildRulesExcludingPort(closedProtocol: 'tcp' | 'udp', port: number): FirewallRule[] {
  const below = port > 1 ? [`1-${port - 1}`] : [];
  const above = port < 65_535 ? [`${port + 1}-65535`] : [];
  return [
    ...[...below, ...above].map((range) => buildInboundRule(closedProtocol, range)),
    buildInboundRule(closedProtocol === 'tcp' ? 'udp' : 'tcp', '1-65535'),
  ];
}

export function toServerTarget({ id }: Server): FirewallTarget {
  return { type: 'server', server: { id } };
}

export function matchesTarget(target: FirewallTarget, server: Server): boolean {
  if (target.type === 'server') return target.server.id === server.id;
  return parseSelector(target.label_selector.selector)(server.labels);
}

export function isFirewallApplied(firewall: Firewall, server: Server): boolean {
  return firewall.applied_to.some((target) => matchesTarget(target, server));
}

export function renderFirewall(firewall: Firewall, servers: Server[]): object {
  const listTargetResources = (target: FirewallTarget): FirewallTarget[] =>
    servers.filter((server) => matchesTarget(target, server)).map(toServerTarget);
  return {
    ...firewall,
    applied_to: firewall.applied_to.map((target) =>
      target.type === 'server' ? target : { ...target, applied_to_resources: listTargetResources(target) },
    ),
  };
}

/** Ignores source addresses. A server without a firewall accepts every port. */
export function isTcpPortOpen(firewalls: Firewall[], server: Server, port: number): boolean {
  const appliedFirewalls = firewalls.filter(({ applied_to }) =>
    applied_to.some((target) => matchesTarget(target, server)),
  );
  const isOpenedByRule = (rule: FirewallRule): boolean => {
    const [first = 0, last = first] = rule.port?.split('-').map(Number) ?? [];
    const includesPort = rule.port === 'any' || (first <= port && port <= last);
    return rule.direction === 'in' && rule.protocol === 'tcp' && includesPort;
  };
  return appliedFirewalls.length === 0 || appliedFirewalls.some(({ rules }) => rules.some(isOpenedByRule));
}

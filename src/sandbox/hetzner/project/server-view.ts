import { pick } from 'es-toolkit';
import { INCLUDED_TRAFFIC_BYTES } from './catalogue.js';
import { isFirewallApplied } from './firewalls.js';
import type { Project } from './project.js';
import type { Server } from './records.js';

export function renderServer(server: Server, project: Project): object {
  const ipv4 = project.findPrimaryIp(server, 'ipv4');
  const ipv6 = project.findPrimaryIp(server, 'ipv6');
  const firewalls = project.firewalls.rows.filter((firewall) => isFirewallApplied(firewall, server));
  return {
    ...server,
    public_net: {
      ipv4: ipv4
        ? { ...pick(ipv4, ['id', 'ip', 'blocked']), dns_ptr: `static.${ipv4.ip}.example.net` }
        : null,
      ipv6: ipv6 ? pick(ipv6, ['id', 'ip', 'blocked', 'dns_ptr']) : null,
      floating_ips: project.listFloatingIps(server).map(({ id }) => id),
      firewalls: firewalls.map(({ id }) => ({ id, status: 'applied' })),
    },
    private_net: [],
    iso: null,
    locked: project.actions.isLocked({ id: server.id, type: 'server' }),
    included_traffic: INCLUDED_TRAFFIC_BYTES,
    volumes: project.listVolumes(server).map(({ id }) => id),
    load_balancers: [],
    placement_group: null,
  };
}

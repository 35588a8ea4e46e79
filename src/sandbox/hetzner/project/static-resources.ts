import { FALKENSTEIN, INCLUDED_TRAFFIC_BYTES, LOAD_BALANCER_TYPE } from './catalogue.js';
import type { Project } from './project.js';
import type { StaticResource } from './records.js';

const OPERATING_SYSTEMS = [
  ['ubuntu', '24.04'],
  ['debian', '12'],
] as const;

/** A system image's name is shared by its two architectures. */
export function addSystemImages(project: Project, created: string): void {
  for (const [os_flavor, os_version] of OPERATING_SYSTEMS) {
    for (const architecture of ['x86', 'arm'] as const) {
      const name = `${os_flavor}-${os_version}`;
      project.addImage({
        type: 'system',
        name,
        description: name,
        os_flavor,
        os_version,
        architecture,
        created,
      });
    }
  }
}

/** Returns the primary zone. */
export function addStaticResources(project: Project, created: string): StaticResource {
  project.sshKeys.addRow((defaults) => ({
    ...defaults,
    created,
    name: 'operator',
    fingerprint: '00:11:22:33:44:55:66:77:88:99:aa:bb:cc:dd:ee:ff',
    public_key: 'ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA',
  }));
  project.loadBalancers.addRow((defaults) => ({
    ...defaults,
    created,
    name: 'subscriptions',
    public_net: {
      enabled: true,
      ipv4: { ip: '198.19.0.1', dns_ptr: null },
      ipv6: { ip: null, dns_ptr: null },
    },
    private_net: [],
    location: FALKENSTEIN,
    load_balancer_type: LOAD_BALANCER_TYPE,
    protection: { delete: false },
    services: [],
    targets: [],
    algorithm: { type: 'round_robin' },
    outgoing_traffic: 0,
    ingoing_traffic: 0,
    included_traffic: INCLUDED_TRAFFIC_BYTES,
  }));

  const zone = {
    created,
    protection: { delete: false },
    ttl: 3600,
    status: 'ok',
    record_count: 4,
    registrar: 'other',
    authoritative_nameservers: {
      assigned: ['ns1.example.net.'],
      delegated: ['ns1.example.net.'],
      delegation_last_check: created,
      delegation_status: 'valid',
    },
  };
  const primaryZone = project.zones.addRow((defaults) => ({
    ...defaults,
    ...zone,
    name: 'example.com',
    mode: 'primary',
  }));
  project.zones.addRow((defaults) => ({
    ...defaults,
    ...zone,
    name: 'example.org',
    mode: 'secondary',
    primary_nameservers: [
      { address: '198.19.0.53', port: 53, tsig_algorithm: 'hmac-sha256', tsig_key: 'EXAMPLE-tsig-key' },
    ],
  }));
  return primaryZone;
}

import { isIPv6 } from 'node:net';
import { remove } from 'es-toolkit';
import { SandboxClock } from '../clock.js';
import {
  type HetznerCases,
  type HostedNode,
  type NodeReference,
  populateDefaultProject,
  toIpv6Range,
} from './project/default-project.js';
import {
  isTcpPortOpen,
  matchesTarget,
  buildRulesExcludingPort,
  toServerTarget,
} from './project/firewalls.js';
import { Project } from './project/project.js';
import type { Address, Firewall, Server } from './project/records.js';

const TOKEN_LENGTH = 64;

export interface HetznerOptions {
  /** The panel's nodes. The simulated servers are given their addresses. */
  nodes: NodeReference[];
  clock?: SandboxClock;
  /** Silently caps the served page size. */
  maxPageSize?: number;
}

/** A simulated Hetzner Cloud project, with fault injection methods for tests. */
export class HetznerState extends Project {
  readonly token: string = 'EXAMPLEhetznerReadWrite'.padEnd(TOKEN_LENGTH, '0');
  readonly readOnlyToken: string = 'EXAMPLEhetznerReadOnly'.padEnd(TOKEN_LENGTH, '0');
  readonly cases: HetznerCases;
  /** Every password issued so far, oldest first. The API returns each only once. */
  readonly passwords: string[] = [];
  maxPageSize: number;
  /** How many reads still show a server running after its shutdown succeeded. With `Infinity` it never stops. */
  readsBeforeOff = 1;
  /** Called when a server starts, stops or is deleted. */
  onPowerChange?: (server: Server) => void;
  /** How long a server's services take to start after its status has become `running`. */
  bootDurationMs = 0;
  /** The cloud-init data of each server that the API created. Hetzner never returns it. */
  readonly userData = new Map<Server, string>();
  private readonly bootEndTimes = new Map<Server, number>();
  private readonly remainingReads = new Map<Server, number>();

  constructor({ nodes, clock = new SandboxClock(), maxPageSize = Infinity }: HetznerOptions) {
    super(clock);
    this.maxPageSize = maxPageSize;
    this.cases = populateDefaultProject(this, nodes, clock.startedAt);
  }

  stopServer(server: Server): void {
    this.setStatus(server, 'off');
  }

  startServer(server: Server): void {
    if (server.status !== 'running') this.bootEndTimes.set(server, this.clock.now() + this.bootDurationMs);
    this.setStatus(server, 'running');
  }

  isBooting(server: Server): boolean {
    return server.status === 'running' && this.clock.now() < (this.bootEndTimes.get(server) ?? 0);
  }

  /** A seeded server has the panel's node agent, and a new one has it if its cloud-init data configures it. */
  hasNodeAgent(server: Server): boolean {
    return this.userData.get(server)?.includes('SECRET_KEY=') ?? true;
  }

  override removeServer(server: Server): void {
    this.stopServer(server);
    super.removeServer(server);
  }

  /** Finds the primary or floating IP of `server` that equals `address`, or whose IPv6 range contains it. */
  findServerAddress(server: Server, address: string): Address | undefined {
    return [...this.listPrimaryIps(server), ...this.listFloatingIps(server)].find(({ type, ip }) =>
      type === 'ipv6' ? isIPv6(address) && toIpv6Range(address) === ip : ip === address,
    );
  }

  isTcpReachable(server: Server, address: Address, tcpPort: number): boolean {
    return (
      server.status === 'running' && !address.blocked && isTcpPortOpen(this.firewalls.rows, server, tcpPort)
    );
  }

  /** Blocks the server's primary address. A floating IP has a `blocked` field of its own. */
  blockForAbuse(server: Server, type: Address['type'] = 'ipv4'): void {
    this.requirePrimaryIp(server, type).blocked = true;
  }

  /** Firewalls have only allow rules, so the new firewall replaces all that were applied to `server`. */
  closePort(server: Server, port: number, protocol: 'tcp' | 'udp' = 'tcp'): Firewall {
    for (const { applied_to } of this.firewalls.rows)
      remove(applied_to, (target) => matchesTarget(target, server));
    return this.addFirewall(`${server.name}-without-${protocol}-${port}`, {
      rules: buildRulesExcludingPort(protocol, port),
      applied_to: [toServerTarget(server)],
    });
  }

  /** Gives the panel's node an address within its server's IPv6 range. */
  moveToIpv6({ node, server }: HostedNode): void {
    node.address = this.requirePrimaryIp(server, 'ipv6').ip.replace('/64', '1');
  }

  issuePassword(): string {
    const password = `EXAMPLE-password-${this.passwords.length + 1}`;
    this.passwords.push(password);
    return password;
  }

  requestShutdown(server: Server): void {
    this.remainingReads.set(server, this.readsBeforeOff);
  }

  /** Counts one read of `server` towards its requested shutdown. */
  recordServerRead(server: Server): void {
    const remainingCount = this.remainingReads.get(server);
    if (remainingCount === undefined) return;
    if (remainingCount > 0) this.remainingReads.set(server, remainingCount - 1);
    else this.stopServer(server);
  }

  private setStatus(server: Server, status: Server['status']): void {
    this.remainingReads.delete(server);
    if (server.status === status) return;
    server.status = status;
    this.onPowerChange?.(server);
  }

  private requirePrimaryIp(server: Server, type: Address['type']): Address {
    const ip = this.findPrimaryIp(server, type);
    if (!ip) throw new Error(`Server ${server.name} has no ${type} address.`);
    return ip;
  }
}

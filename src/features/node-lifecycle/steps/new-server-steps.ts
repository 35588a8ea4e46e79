import { Injectable } from '@nestjs/common';
import { FirewallRepository } from '../../../hetzner/api/firewall.repository.js';
import { type HetznerServer, HetznerServerRepository } from '../../../hetzner/api/server.repository.js';
import type { Compensation, SequenceStep, StepDecision } from '../../../jobs/sequences/sequence.js';
import { Settings } from '../../../settings/settings.js';
import { AddressTrials, type IpOrder } from './address-trials.js';
import { renderCloudInit } from './cloud-init.js';
import { MANAGED_LABELS, ServerSteps } from './server-steps.js';
import { type Lookup, type StepGroup, toCompensation } from './step-types.js';

export const SERVER_IMAGE = 'ubuntu-24.04';
export const ROLLBACK_DELETION = 'If a step fails, what the job created is deleted again.';

export interface FirewallRule {
  protocol: 'tcp' | 'udp' | 'icmp';
  port?: string;
  source_ips: string[];
}

/** The server and its firewall are named `ip.namePrefix`. */
export interface ServerOrder {
  ip: IpOrder;
  serverType: string;
  monthlyPrice: number;
  agentImage: string;
  agentPort: number;
  sshKeys: string[];
  inboundRules: FirewallRule[];
}

/** Creates a server that runs the node agent, behind its own firewall and on the first IP of the order. */
@Injectable()
export class NewServerSteps {
  constructor(
    private readonly settings: Settings,
    private readonly servers: HetznerServerRepository,
    private readonly firewalls: FirewallRepository,
    private readonly trials: AddressTrials,
    private readonly serverSteps: ServerSteps,
  ) {}

  createLookup({ ip }: ServerOrder): Lookup<HetznerServer> {
    return async () => (await this.servers.findByName(ip.namePrefix)) ?? undefined;
  }

  createSteps(order: ServerOrder): StepGroup {
    const name = order.ip.namePrefix;
    const resource = `server ${name}`;
    const findServer = this.createLookup(order);
    const rules = order.inboundRules.map((rule) => ({ direction: 'in', ...rule }));
    const firewall: SequenceStep = {
      name: `Create firewall ${name}`,
      tool: 'hcloud_create_firewall',
      decideAction: async () =>
        (await this.firewalls.findByName(name))
          ? { done: 'exists' }
          : { write: { body: { name, rules, labels: MANAGED_LABELS } } },
    };
    const purchase = this.trials.createPurchase(order.ip, 1);
    const server: SequenceStep = {
      name: `Create server ${name}`,
      tool: 'hcloud_create_server',
      effects: { trafficRedirected: "A new server gets the node agent's key." },
      monthlyCost: order.monthlyPrice,
      acquires: [resource],
      decideAction: async () => ((await findServer()) ? { done: 'exists' } : this.decideCreation(order)),
    };
    const boot = this.serverSteps.createStep(
      findServer,
      { name: 'Wait for the server to start' },
      ({ status }) => (status === 'running' ? { done: status } : { wait: 'the server to start' }),
    );
    const compensations: Compensation[] = [
      toCompensation(this.serverSteps.createDeletionStep(findServer, ROLLBACK_DELETION, resource), [server]),
      toCompensation(this.serverSteps.createFirewallDeletionStep(name, ROLLBACK_DELETION), [firewall]),
      purchase.compensation,
    ];
    return { steps: [firewall, purchase.step, server, boot], compensations };
  }

  /** The key is read only here, so it is in no stored parameter. The journal gets a hash of the body. */
  private async decideCreation(order: ServerOrder): Promise<StepDecision> {
    const { namePrefix: name, location } = order.ip;
    const secretKey = this.settings.values.HQ_MCP_NODE_SECRET_KEY;
    const [ip, firewall] = await Promise.all([
      this.trials.findIp(order.ip, 1),
      this.firewalls.findByName(name),
    ]);
    if (!secretKey) return { fail: 'HQ_MCP_NODE_SECRET_KEY is not set in the process that runs the job' };
    if (!ip || !firewall) return { fail: `The primary IP or the firewall of ${name} no longer exists` };
    const body = {
      name,
      location,
      server_type: order.serverType,
      image: SERVER_IMAGE,
      labels: MANAGED_LABELS,
      ssh_keys: order.sshKeys,
      firewalls: [{ firewall: firewall.id }],
      public_net: { ipv4: ip.id },
      user_data: renderCloudInit({ image: order.agentImage, port: order.agentPort, secretKey }),
    };
    return { write: { body } };
  }
}

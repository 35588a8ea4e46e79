import { Injectable } from '@nestjs/common';
import { FirewallRepository } from '../../../hetzner/api/firewall.repository.js';
import { type HetznerServer, HetznerServerRepository } from '../../../hetzner/api/server.repository.js';
import type { SequenceStep, StepDecision } from '../../../jobs/sequences/sequence.js';
import { ABSENT, describeDeletion, type Lookup, NOT_NEEDED } from './step-types.js';

/** Marks the resources that a sequence has created. */
export const MANAGED_LABELS = { 'managed-by': 'hq-mcp' };

const SERVER_DELETED: StepDecision = { fail: 'The server no longer exists' };
const SERVER_OFFLINE = { infrastructureDisrupted: 'The server is shut down while its address is changed.' };

/** The steps on a Hetzner server. Each waits until the server's previous action has finished. */
@Injectable()
export class ServerSteps {
  constructor(
    private readonly servers: HetznerServerRepository,
    private readonly firewalls: FirewallRepository,
  ) {}

  createLookup(id: number): Lookup<HetznerServer> {
    return async () => (await this.servers.findById(id)) ?? undefined;
  }

  createStep(
    findServer: Lookup<HetznerServer>,
    step: Omit<SequenceStep, 'decideAction'>,
    decideAction: (server: HetznerServer) => StepDecision | Promise<StepDecision>,
    ifAbsent = SERVER_DELETED,
  ): SequenceStep {
    return {
      ...step,
      decideAction: async () => {
        const server = await findServer();
        if (!server) return ifAbsent;
        const isIdle = !server.locked && ['running', 'off'].includes(server.status);
        return isIdle ? decideAction(server) : { wait: `server ${server.id} to finish its action` };
      },
    };
  }

  /** Hetzner changes a primary IP only while the server is off. `isReplaced` says whether its current one must go. */
  createSwapSteps(
    label: string,
    findServer: Lookup<HetznerServer>,
    isReplaced: (ipId: number) => Promise<boolean>,
    findIpId: Lookup<number>,
  ): Record<'shutDown' | 'unassign' | 'assign' | 'powerOn', SequenceStep> {
    const createStep = (
      name: string,
      step: Pick<SequenceStep, 'tool' | 'effects'>,
      getInput: (server: HetznerServer, ipId?: number) => Promise<object | undefined> | object | undefined,
    ): SequenceStep =>
      this.createStep(findServer, { name: `${name} (${label})`, ...step }, async (server) => {
        const write = await getInput(server, server.public_net.ipv4?.id);
        return write ? { write } : NOT_NEEDED;
      });
    return {
      shutDown: createStep(
        'Shut down the server',
        { tool: 'hcloud_server_shutdown_action', effects: SERVER_OFFLINE },
        async ({ id }, ipId) => (!ipId || (await isReplaced(ipId)) ? { id } : undefined),
      ),
      unassign: createStep(
        'Unassign the IP',
        { tool: 'hcloud_primary_ip_unassign_action', effects: SERVER_OFFLINE },
        async (_, ipId) => (ipId && (await isReplaced(ipId)) ? { id: ipId } : undefined),
      ),
      assign: this.createStep(
        findServer,
        {
          name: `Assign the IP (${label})`,
          tool: 'hcloud_primary_ip_assign_action',
          effects: { trafficRedirected: 'The server gets another primary IP.' },
        },
        async ({ id: assignee_id }) => {
          const id = await findIpId();
          return id
            ? { write: { id, body: { assignee_type: 'server', assignee_id } } }
            : { fail: 'The IP no longer exists' };
        },
      ),
      powerOn: createStep('Power on the server', { tool: 'hcloud_server_poweron_action' }, ({ id }) => ({
        id,
      })),
    };
  }

  createDeletionStep(findServer: Lookup<HetznerServer>, description: string, releases: string): SequenceStep {
    const effects = describeDeletion(description);
    const step = { name: 'Delete the server', tool: 'hcloud_delete_server', effects, releases: [releases] };
    return this.createStep(findServer, step, ({ id }) => ({ write: { id } }), ABSENT);
  }

  createFirewallDeletionStep(name: string, description: string): SequenceStep {
    return {
      name: `Delete firewall ${name}`,
      tool: 'hcloud_delete_firewall',
      effects: { irreversible: description },
      decideAction: async () => {
        const firewall = await this.firewalls.findByName(name);
        if (!firewall) return ABSENT;
        // Hetzner detaches it some time after its server is deleted.
        return firewall.applied_to.length > 0
          ? { wait: 'the firewall to be unused', onTimeout: { skip: 'in_use' } }
          : { write: { id: firewall.id } };
      },
    };
  }
}

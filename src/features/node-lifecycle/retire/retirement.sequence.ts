import { Injectable } from '@nestjs/common';
import type { Sequence, SequencePlan, SequenceStep } from '../../../jobs/sequences/sequence.js';
import { NodeRepository } from '../../../remna/api/node.repository.js';
import { getNodeSubject } from '../../../remna/domain/nodes/node-effects.js';
import { PlacementService } from '../../infrastructure/placement/placement.service.js';
import { formatHosts, quoteName } from '../footprint/footprint.js';
import { DnsSteps, formatRecordSet } from '../steps/dns-steps.js';
import { HostSteps } from '../steps/host-steps.js';
import { NodeSteps } from '../steps/node-steps.js';
import { ServerSteps } from '../steps/server-steps.js';
import { NOT_NEEDED } from '../steps/step-types.js';
import type { RetiredServer, Retirement } from './retirement-planner.js';

const PANEL_DELETION = 'It deletes the node, its traffic history and its hosts.';
const SERVER_DELETION = 'It deletes the server with its disk, its backups and its addresses.';

/** Takes a node out of service, which can be compensated, and then deletes it, which cannot. */
@Injectable()
export class RetirementSequence implements Sequence<Retirement> {
  readonly name = 'node_retire';

  constructor(
    private readonly nodes: NodeRepository,
    private readonly placements: PlacementService,
    private readonly nodeSteps: NodeSteps,
    private readonly hostSteps: HostSteps,
    private readonly dnsSteps: DnsSteps,
    private readonly serverSteps: ServerSteps,
  ) {}

  buildPlan({ node, address, usersOnline, hosts, server, warnings }: Retirement): SequencePlan {
    const findNode = this.nodeSteps.createLookup(({ uuid }) => uuid === node.uuid);
    const check = this.nodeSteps.createStep(findNode, { name: 'Check the node' }, (current) =>
      current.address === address ? { done: 'unchanged' } : { fail: 'It has been moved since the plan' },
    );
    const hostSteps = this.hostSteps.createDisableSteps(hosts);
    const disabling = this.nodeSteps.createDisableSteps(findNode);
    const hostUuids = new Set(hosts.map(({ uuid }) => uuid));
    return {
      subject: getNodeSubject(node),
      steps: [
        check,
        ...hostSteps.steps,
        disabling.step,
        {
          ...this.nodeSteps.createDeletionStep(findNode, PANEL_DELETION),
          acquires: server && [formatServer(server), ...server.leftovers],
        },
        this.hostSteps.createDeletionStep(
          () =>
            ({ uuid }) =>
              hostUuids.has(uuid),
          PANEL_DELETION,
        ),
        ...(server ? this.createServerSteps(server) : []),
      ],
      compensations: [
        disabling.compensation,
        ...hostSteps.compensations.map((step) => ({
          ...step,
          ...this.nodeSteps.createStep(
            findNode,
            step,
            (_, context) => step.decideAction(context),
            NOT_NEEDED,
          ),
        })),
      ],
      outline: [
        `Disable, then delete, node ${quoteName(node.name)} and its hosts: ${formatHosts(hosts)}`,
        ...(server
          ? [
              `Remove the server from DNS records: ${server.recordSets.map(({ key }) => formatRecordSet(key)).join(', ') || 'none'}`,
              `Delete ${formatServer(server)}, with all that runs on it`,
            ]
          : []),
      ],
      cost: server
        ? `Cost: the server's monthly list price, ${server.monthlyPrice} before VAT, is saved.`
        : 'Cost: unchanged.',
      downtime: `Downtime: permanent. The node's users (${usersOnline} online now) are disconnected. Once the node is deleted, nothing is compensated.`,
      warnings,
      followUps: listFollowUps(server),
    };
  }

  private createServerSteps(server: RetiredServer): SequenceStep[] {
    const { id, recordSets, releasedRanges, firewallName } = server;
    const findServer = this.serverSteps.createLookup(id);
    const check: SequenceStep = {
      name: 'Check that no node is left on the server',
      decideAction: async () => {
        const placements = await this.placements.findPlacements(await this.nodes.listNodes());
        const node = placements.find((each) => each.server?.id === id)?.node;
        return node ? { fail: `Node ${node.uuid} runs on it now` } : { done: 'unused' };
      },
    };
    return [
      check,
      ...recordSets.map(({ key, isShared }) =>
        this.dnsSteps.createRemovalStep(key, releasedRanges, isShared),
      ),
      this.serverSteps.createDeletionStep(findServer, SERVER_DELETION, formatServer(server)),
      ...(firewallName
        ? [this.serverSteps.createFirewallDeletionStep(firewallName, "It deletes the server's firewall.")]
        : []),
    ];
  }
}

function formatServer({ id, name }: RetiredServer): string {
  return `server ${id} ${quoteName(name)}`;
}

function listFollowUps(server: RetiredServer | undefined): string[] {
  if (!server)
    return [
      "No server is deleted: the node's is shared, or is not known in the Hetzner project. Cancel it by hand if it is unused.",
    ];
  return server.leftovers.length > 0
    ? [`These remain, and are still billed: ${server.leftovers.join(', ')}.`]
    : [];
}

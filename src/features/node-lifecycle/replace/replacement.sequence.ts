import { Injectable } from '@nestjs/common';
import type { Sequence, SequencePlan, SequenceStep } from '../../../jobs/sequences/sequence.js';
import { getNodeSubject } from '../../../remna/domain/nodes/node-effects.js';
import { formatHosts } from '../footprint/footprint.js';
import { DnsSteps, formatRecordSet } from '../steps/dns-steps.js';
import { type AddressMove, HostSteps } from '../steps/host-steps.js';
import { NodeSteps } from '../steps/node-steps.js';
import { toCompensation } from '../steps/step-types.js';
import { AddressSources } from './address-sources.js';
import type { Replacement } from './replacement.js';

/** Gets a new address, points the node at it, checks it, and only then moves the customers. */
@Injectable()
export class ReplacementSequence implements Sequence<Replacement> {
  readonly name = 'node_replace';

  constructor(
    private readonly sources: AddressSources,
    private readonly nodeSteps: NodeSteps,
    private readonly hostSteps: HostSteps,
    private readonly dnsSteps: DnsSteps,
  ) {}

  buildPlan(replacement: Replacement): SequencePlan {
    const { node, oldAddress, oldIp, hosts, recordSets, unmovedHosts } = replacement;
    const findNode = this.nodeSteps.createLookup(({ uuid }) => uuid === node.uuid);
    const source = this.sources.createSteps(replacement, findNode);
    const check = this.nodeSteps.createStep(
      findNode,
      { name: 'Check the node' },
      ({ address, isDisabled }, context) =>
        address === oldAddress && !isDisabled
          ? this.nodeSteps.awaitWorker(context, { done: 'unchanged' })
          : { fail: 'It has been disabled or moved since the plan' },
    );
    const nodeMove: SequenceStep = {
      ...this.nodeSteps.createAddressStep('Point the node at the new address (try 1)', findNode, () =>
        source.getNewAddress(),
      ),
      acquires: source.unusedResources,
    };
    const nodeRestoration: SequenceStep = {
      ...this.nodeSteps.createAddressStep("Restore the node's address", findNode, async ({ address }) =>
        [oldAddress, ...(await source.listNewAddresses())].includes(address) ? oldAddress : undefined,
      ),
      releases: source.unusedResources,
    };
    const moves = this.createMoveSteps(replacement, 'Move', async () => ({
      from: [oldIp],
      to: await source.getNewAddress(),
    }));
    const restorations = this.createMoveSteps(replacement, 'Restore', async () => ({
      from: await source.listNewAddresses(),
      to: oldIp,
    }));
    return {
      subject: getNodeSubject(node),
      steps: [check, ...source.preparation, nodeMove, ...source.trials, ...moves],
      compensations: [
        ...source.restoration,
        toCompensation(nodeRestoration, [nodeMove]),
        ...restorations.map((step, index) => toCompensation(step, moves.slice(index, index + 1))),
        ...source.cleanup,
      ],
      outline: [
        source.outline,
        `Change the node's address from ${oldAddress} to the new IP, and check it`,
        `Move hosts: ${formatHosts(hosts)}`,
        `Move DNS records: ${recordSets.map(formatRecordSet).join(', ') || 'none'}`,
      ],
      cost: source.cost,
      downtime: `${source.downtime} ${describeCustomerDelay(replacement)}`,
      checks: source.checks,
      warnings: replacement.warnings,
      followUps: [
        ...(unmovedHosts.length > 0
          ? [
              `Not moved, since neither their address nor a Hetzner DNS record is ${oldIp}; change their DNS or relay by hand: ${formatHosts(unmovedHosts)}.`,
            ]
          : []),
        ...source.followUps,
      ],
    };
  }

  private createMoveSteps(
    { hosts, recordSets }: Replacement,
    verb: string,
    getMove: AddressMove,
  ): SequenceStep[] {
    return [
      ...hosts.map((host) => this.hostSteps.createMoveStep(verb, host, getMove)),
      ...recordSets.map((key) => this.dnsSteps.createMoveStep(verb, key, getMove)),
    ];
  }
}

function describeCustomerDelay({ hosts, recordSets, maxTtlSeconds }: Replacement): string {
  const delays = [
    ...(hosts.length > 0 ? ['at their next subscription refresh'] : []),
    ...(recordSets.length > 0 ? [`within the DNS TTL of ${maxTtlSeconds} s`] : []),
  ];
  return delays.length > 0 ? `Customers follow ${delays.join(', or ')}.` : 'The job moves no customer.';
}

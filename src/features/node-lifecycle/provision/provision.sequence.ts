import { Injectable } from '@nestjs/common';
import { HOUR_MS, MINUTE_MS } from '../../../common/time.js';
import type { Sequence, SequencePlan, SequenceStep } from '../../../jobs/sequences/sequence.js';
import type { Host } from '../../../remna/api/host.schema.js';
import type { NodeRecord } from '../../../remna/api/node.schema.js';
import { getNodeSubject } from '../../../remna/domain/nodes/node-effects.js';
import { formatHosts, type HostReference, quoteName } from '../footprint/footprint.js';
import { describeCost, describeServerOrder } from '../order.service.js';
import { AddressTrials, describeChecks } from '../steps/address-trials.js';
import { formatHostStep, HostSteps } from '../steps/host-steps.js';
import { NewServerSteps, ROLLBACK_DELETION } from '../steps/new-server-steps.js';
import { NodeSteps } from '../steps/node-steps.js';
import { type Lookup, toCompensation } from '../steps/step-types.js';
import type { Provision } from './provision-planner.js';

/** The node is down while it is installed, and the monitor needs two more checks to resolve that. */
const INCIDENT_RESOLUTION_MS = 5 * MINUTE_MS;

/** Creates a server, a node and its hosts. The hosts are enabled last. */
@Injectable()
export class ProvisionSequence implements Sequence<Provision> {
  readonly name = 'node_provision';

  constructor(
    private readonly newServerSteps: NewServerSteps,
    private readonly trials: AddressTrials,
    private readonly nodeSteps: NodeSteps,
    private readonly hostSteps: HostSteps,
  ) {}

  buildPlan({ name, model, order, countryCode, clones, warnings }: Provision): SequencePlan {
    const findByName = this.nodeSteps.createLookup((node) => node.name === name);
    // A node of that name on another address is somebody else's.
    const findNode: Lookup<NodeRecord> = async () => {
      const [node, ips] = await Promise.all([findByName(), this.trials.listBoughtIps(order.ip)]);
      return ips.some(({ ip }) => ip === node?.address) ? node : undefined;
    };
    const check: SequenceStep = {
      name: 'Check that the name is free',
      decideAction: async () =>
        (await findByName()) ? { fail: `A node with name=${quoteName(name)} exists` } : { done: 'free' },
    };
    const server = this.newServerSteps.createSteps(order);
    const creation: SequenceStep = {
      name: 'Create the node',
      tool: 'node_manage',
      effects: {
        trafficRedirected:
          "The panel sends the profile's private keys and its users' credentials to the new server.",
      },
      decideAction: async () => {
        if (await findNode()) return { done: 'exists' };
        const address = await this.trials.getAssignedIp(order.ip);
        return {
          write: {
            action: 'create',
            like: model.uuid,
            name,
            address,
            port: order.agentPort,
            country_code: countryCode,
          },
        };
      },
    };
    const silence = this.nodeSteps.createSilenceSteps(
      this.name,
      findNode,
      () => Date.now() + HOUR_MS,
      INCIDENT_RESOLUTION_MS,
    );
    const trials = this.trials.createTrials(order.ip, {
      findServer: this.newServerSteps.createLookup(order),
      findNode,
    });
    const cloneSteps = clones.map((clone) => this.createCloneStep(clone, findNode));
    const hostDeletion = this.hostSteps.createDeletionStep(async () => {
      const ips = await this.trials.listBoughtIps(order.ip);
      return (host) => ips.some(({ ip }) => clones.some((clone) => isClone(host, clone, ip)));
    }, ROLLBACK_DELETION);
    return {
      subject: getNodeSubject({ uuid: name, name }),
      steps: [
        check,
        ...server.steps,
        creation,
        silence.step,
        ...trials.steps,
        ...cloneSteps,
        ...clones.map((clone) => this.createEnableStep(clone, findNode)),
      ],
      compensations: [
        toCompensation(hostDeletion, cloneSteps),
        silence.compensation,
        toCompensation(this.nodeSteps.createDeletionStep(findNode, ROLLBACK_DELETION), [creation]),
        ...server.compensations,
        ...trials.compensations,
      ],
      outline: [
        describeServerOrder(order),
        `Create node ${quoteName(name)} (${countryCode}) with the settings and plugin of ${quoteName(model.name)}, and check it`,
        `Clone its hosts, then enable them: ${formatHosts(clones)}`,
      ],
      cost: describeCost(order.ip, order.currency, order.monthlyPrice),
      downtime: 'Downtime: none; no existing node or host is changed.',
      checks: describeChecks(order.ip),
      warnings,
      followUps: [],
    };
  }

  private createCloneStep(clone: HostReference, findNode: Lookup<NodeRecord>): SequenceStep {
    const effects = { trafficRedirected: 'Customers get hosts that lead to the new server.' };
    const step = { name: formatHostStep('Create', clone), tool: 'host_edit', effects };
    return this.nodeSteps.createStep(findNode, step, async ({ uuid, address }) =>
      (await this.findClone(clone, address))
        ? { done: 'exists' }
        : { write: { create: true, uuid: clone.uuid, remark: clone.remark, address, node_uuid: uuid } },
    );
  }

  private createEnableStep(clone: HostReference, findNode: Lookup<NodeRecord>): SequenceStep {
    const step = { name: formatHostStep('Enable', clone), tool: 'host_edit' };
    return this.nodeSteps.createStep(findNode, step, async ({ address, isConnected }) => {
      const host = await this.findClone(clone, address);
      if (!host) return { fail: 'The host no longer exists' };
      return isConnected
        ? { write: { uuid: host.uuid, is_disabled: false } }
        : { wait: 'the node to connect again' };
    });
  }

  private findClone(clone: HostReference, address: string): Promise<Host | undefined> {
    return this.hostSteps.createLookup((host) => isClone(host, clone, address))();
  }
}

function isClone(host: Host, { remark }: HostReference, address: string): boolean {
  return host.remark === remark && host.address === address;
}

import { Injectable } from '@nestjs/common';
import type { Compensation, SequencePlan, SequenceStep } from '../../../jobs/sequences/sequence.js';
import type { NodeRecord } from '../../../remna/api/node.schema.js';
import { describeCost, describeServerOrder } from '../order.service.js';
import { AddressTrials, describeChecks, type IpOrder } from '../steps/address-trials.js';
import { NewServerSteps } from '../steps/new-server-steps.js';
import { ServerSteps } from '../steps/server-steps.js';
import { type Lookup, toCompensation } from '../steps/step-types.js';
import type { AddressSource, IpSource, Replacement, ServerSource } from './replacement.js';

/** The part of a replacement that depends on where the new address comes from. */
export interface SourceSteps extends Pick<SequencePlan, 'cost' | 'downtime' | 'checks' | 'followUps'> {
  outline: string;
  /** Before the node is pointed at the new address. */
  preparation: SequenceStep[];
  /** After that, and before customers move. */
  trials: SequenceStep[];
  /** Makes sure that the old address works, before anything is pointed back at it. */
  restoration: Compensation[];
  cleanup: Compensation[];
  /** What stays billed without a use once the node has moved. */
  unusedResources: string[];
  getNewAddress(): Promise<string>;
  /** Every address that was tried. */
  listNewAddresses(): Promise<string[]>;
}

const OLD_SERVER_DOWNTIME =
  'Downtime: none. The old server keeps serving, but gets no user changes and reports no traffic once the node has moved.';

@Injectable()
export class AddressSources {
  constructor(
    private readonly trials: AddressTrials,
    private readonly serverSteps: ServerSteps,
    private readonly newServerSteps: NewServerSteps,
  ) {}

  createSteps({ source, oldIp }: Replacement, findNode: Lookup<NodeRecord>): SourceSteps {
    if (source.mode === 'ip') return this.createIpSteps(source, oldIp, findNode);
    return source.mode === 'server'
      ? this.createServerSteps(source, findNode)
      : this.createAddressSteps(source, findNode);
  }

  private createIpSteps(
    { order, serverId, oldIpId }: IpSource,
    oldIp: string,
    findNode: Lookup<NodeRecord>,
  ): SourceSteps {
    const findServer = this.serverSteps.createLookup(serverId);
    const oldResources = [`primary IP ${oldIp} (id ${oldIpId}), now unused`];
    const check = this.serverSteps.createStep(
      findServer,
      { name: 'Check the server' },
      ({ status, public_net }) =>
        status === 'running' && public_net.ipv4?.id === oldIpId
          ? { done: 'unchanged' }
          : { fail: `It is no longer running on ${oldIp}` },
    );
    const purchase = this.trials.createPurchase(order, 1);
    const { shutDown, unassign, assign, powerOn } = this.trials.createSwap(order, 1, findServer);
    const trials = this.trials.createTrials(order, { findServer, findNode });
    const back = this.serverSteps.createSwapSteps(
      'old IP',
      findServer,
      async (ipId) => (await this.trials.listBoughtIps(order)).some(({ id }) => id === ipId),
      () => Promise.resolve(oldIpId),
    );
    return {
      ...this.describeOrder(order),
      outline: `Buy a primary IP, and restart server ${serverId} with it in place of ${oldIp}`,
      cost: describeCost(order, order.currency),
      downtime:
        'Downtime: all that runs on the server stops for each try, usually for a minute or two, and the old address stops working at once.',
      followUps: [
        `The old IP stays billed until a later plan deletes it: hcloud_raw_request DELETE /primary_ips/${oldIpId}.`,
      ],
      preparation: [check, purchase.step, shutDown, { ...unassign, acquires: oldResources }, assign, powerOn],
      trials: trials.steps,
      restoration: [
        ...[back.shutDown, back.unassign, { ...back.assign, releases: oldResources }].map((step) =>
          toCompensation(step, [unassign]),
        ),
        toCompensation(back.powerOn, [shutDown]),
      ],
      cleanup: [purchase.compensation, ...trials.compensations],
      unusedResources: [],
    };
  }

  private createServerSteps({ order, oldServerId }: ServerSource, findNode: Lookup<NodeRecord>): SourceSteps {
    const creation = this.newServerSteps.createSteps(order);
    const trials = this.trials.createTrials(order.ip, {
      findServer: this.newServerSteps.createLookup(order),
      findNode,
    });
    const oldServerChecks = (oldServerId ? [oldServerId] : []).map((id) =>
      this.serverSteps.createStep(
        this.serverSteps.createLookup(id),
        { name: 'Check that the old server exists' },
        () => ({ done: 'exists' }),
      ),
    );
    return {
      ...this.describeOrder(order.ip),
      outline: describeServerOrder(order),
      cost: describeCost(order.ip, order.currency, order.monthlyPrice),
      downtime: OLD_SERVER_DOWNTIME,
      followUps: [
        oldServerId
          ? `The old server stays billed until a later plan deletes it: hcloud_raw_request DELETE /servers/${oldServerId}.`
          : 'The old server is not changed; stop its node agent afterwards, and delete it if it has no other use.',
      ],
      preparation: creation.steps,
      trials: trials.steps,
      restoration: oldServerChecks.map((step) => toCompensation(step, creation.steps)),
      cleanup: [...creation.compensations, ...trials.compensations],
      unusedResources: oldServerId ? [`server ${oldServerId}, which the node has left`] : [],
    };
  }

  private createAddressSteps(source: AddressSource, findNode: Lookup<NodeRecord>): SourceSteps {
    return {
      outline: `Use ${source.address}, where the node agent must be running already`,
      cost: 'Cost: nothing is bought.',
      downtime: OLD_SERVER_DOWNTIME,
      checks: describeChecks(source, false),
      followUps: ['If the old address belongs to another server, stop its agent or delete it afterwards.'],
      preparation: [],
      trials: this.trials.createCheckSteps(source, 1, findNode, true),
      restoration: [],
      cleanup: [],
      unusedResources: [],
      getNewAddress: () => Promise.resolve(source.address),
      listNewAddresses: () => Promise.resolve([source.address]),
    };
  }

  private describeOrder(order: IpOrder): Pick<SourceSteps, 'checks' | 'getNewAddress' | 'listNewAddresses'> {
    return {
      checks: describeChecks(order),
      getNewAddress: () => this.trials.getAssignedIp(order),
      listNewAddresses: async () => (await this.trials.listBoughtIps(order)).map(({ ip }) => ip),
    };
  }
}

import { Injectable } from '@nestjs/common';
import { range } from 'es-toolkit';
import { MINUTE_MS } from '../../../common/time.js';
import { type PrimaryIp, PrimaryIpRepository } from '../../../hetzner/api/primary-ip.repository.js';
import type { HetznerServer } from '../../../hetzner/api/server.repository.js';
import type { Compensation, SequenceStep, StepDecision } from '../../../jobs/sequences/sequence.js';
import type { NodeRecord } from '../../../remna/api/node.schema.js';
import { ToolError } from '../../../toolkit/index.js';
import { ProbeService } from '../../infrastructure/reachability/probe.service.js';
import { NodeSteps } from './node-steps.js';
import { MANAGED_LABELS, ServerSteps } from './server-steps.js';
import { ABSENT, type Lookup, NOT_NEEDED, type StepGroup } from './step-types.js';

export const MAX_TRIES = 3;
/** Xray may still be starting, and one lost packet is not a block. */
const PROBE_TIMEOUT_MS = MINUTE_MS;

/** The primary IPs that a sequence may buy, one for each try. */
export interface IpOrder {
  /** Unique to the plan. Hetzner refuses a second resource with the same name. */
  namePrefix: string;
  location: string;
  autoDelete: boolean;
  monthlyPrice: number;
  /** Empty when the address cannot be probed; there is then one try. */
  probePorts: number[];
}

export interface TrialTarget {
  findServer: Lookup<HetznerServer>;
  findNode: Lookup<NodeRecord>;
}

/** Buys primary IPs until the censored network reaches one. Rejected IPs are held, so that none is handed out again. */
@Injectable()
export class AddressTrials {
  constructor(
    private readonly primaryIps: PrimaryIpRepository,
    private readonly probes: ProbeService,
    private readonly nodeSteps: NodeSteps,
    private readonly serverSteps: ServerSteps,
  ) {}

  async listBoughtIps(order: IpOrder): Promise<PrimaryIp[]> {
    const names = listTryNumbers(order).map((tryNumber) => getIpName(order, tryNumber));
    return (await this.primaryIps.listAll()).filter(({ name }) => names.includes(name));
  }

  async findIp(order: IpOrder, tryNumber: number): Promise<PrimaryIp | undefined> {
    return (await this.listBoughtIps(order)).find(({ name }) => name === getIpName(order, tryNumber));
  }

  /** The bought IP that a server has now. */
  async getAssignedIp(order: IpOrder): Promise<string> {
    const assigned = (await this.listBoughtIps(order)).find(({ assignee_id }) => assignee_id !== null);
    if (!assigned)
      throw new ToolError('precondition_failed', `No primary IP named ${order.namePrefix}-* is assigned`);
    return assigned.ip;
  }

  /** The compensation releases the IP unless a server has it. */
  createPurchase(order: IpOrder, tryNumber: number): { step: SequenceStep; compensation: Compensation } {
    const name = getIpName(order, tryNumber);
    const resources = [`primary IP ${name}`];
    const body = {
      name,
      type: 'ipv4',
      location: order.location,
      auto_delete: order.autoDelete,
      labels: MANAGED_LABELS,
    };
    const step: SequenceStep = {
      name: `Buy primary IP ${name}`,
      tool: 'hcloud_create_primary_ip',
      monthlyCost: order.monthlyPrice,
      acquires: resources,
      decideAction: async () =>
        (await this.findIp(order, tryNumber)) ? { done: 'exists' } : { write: { body } },
    };
    const compensation: Compensation = {
      name: `Release primary IP ${name}`,
      tool: 'hcloud_delete_primary_ip',
      effects: { irreversible: 'New IPs that end up unused are released.' },
      releases: resources,
      compensates: [step],
      runsOnSuccess: true,
      decideAction: async () => {
        const ip = await this.findIp(order, tryNumber);
        if (!ip) return ABSENT;
        return ip.assignee_id === null ? { write: { id: ip.id } } : { skip: 'in_use' };
      },
    };
    return { step, compensation };
  }

  createSwap(
    order: IpOrder,
    tryNumber: number,
    findServer: Lookup<HetznerServer>,
  ): ReturnType<ServerSteps['createSwapSteps']> {
    const findIpId = async (): Promise<number | undefined> => (await this.findIp(order, tryNumber))?.id;
    return this.serverSteps.createSwapSteps(
      `try ${tryNumber}`,
      findServer,
      async (id) => id !== (await findIpId()),
      findIpId,
    );
  }

  /** Xray listens only once the panel has started it, so the node is pointed at an address before it is probed. */
  createCheckSteps(
    order: Pick<IpOrder, 'probePorts'>,
    tryNumber: number,
    findNode: Lookup<NodeRecord>,
    isLastTry: boolean,
  ): SequenceStep[] {
    const connection = this.nodeSteps.createConnectionCheck(
      `Wait for the node to connect (try ${tryNumber})`,
      findNode,
    );
    if (order.probePorts.length === 0) return [connection];
    const step = { name: getProbeStepName(tryNumber), timeoutMs: PROBE_TIMEOUT_MS };
    const probe = this.nodeSteps.createStep(
      findNode,
      step,
      async ({ address }, { call }): Promise<StepDecision> => {
        const { state = 'unknown' } =
          (await this.probes.probeNewAddress(address, order.probePorts, call)) ?? {};
        if (state === 'reachable') return { done: state };
        const wait = `the probes to reach ${address}, which is ${state}`;
        return state === 'blocked' && !isLastTry ? { wait, onTimeout: { skip: state } } : { wait };
      },
    );
    return [connection, probe];
  }

  /** The checks of the first IP, which the server and the node already have, and every further try. */
  createTrials(order: IpOrder, { findServer, findNode }: TrialTarget): StepGroup {
    const tryNumbers = listTryNumbers(order);
    const createChecks = (tryNumber: number): SequenceStep[] =>
      this.createCheckSteps(order, tryNumber, findNode, tryNumber === tryNumbers.length);
    const retries = tryNumbers.slice(1).map((tryNumber) => {
      const { step: purchase, compensation } = this.createPurchase(order, tryNumber);
      const steps = [
        purchase,
        ...Object.values(this.createSwap(order, tryNumber, findServer)),
        this.nodeSteps.createAddressStep(
          `Point the node at the new address (try ${tryNumber})`,
          findNode,
          () => this.getAssignedIp(order),
        ),
        ...createChecks(tryNumber),
      ];
      return { steps: steps.map((step) => runOnlyIfBlocked(step, tryNumber - 1)), compensation };
    });
    return {
      steps: [...createChecks(1), ...retries.flatMap(({ steps }) => steps)],
      compensations: retries.map(({ compensation }) => compensation),
    };
  }
}

export function describeChecks({ probePorts }: Pick<IpOrder, 'probePorts'>, canRetry = true): string {
  if (probePorts.length === 0)
    return 'Checked before customers get the address: that the panel connects to the node there. Not checked: whether the censored network reaches it, which needs HQ_MCP_PROBE_URLS and an enabled TCP host.';
  const outcome = canRetry
    ? `A blocked IP is exchanged for another, up to ${MAX_TRIES} in all`
    : 'If it is blocked, no customer moves';
  return `Checked before customers get the address: that the panel connects to the node there, and that the probes reach TCP port ${probePorts.join(', ')}. ${outcome}. UDP and the VPN handshake are not checked.`;
}

function runOnlyIfBlocked(step: SequenceStep, tryNumber: number): SequenceStep {
  return {
    ...step,
    decideAction: async (context) =>
      context.getOutcome(getProbeStepName(tryNumber))?.reason === 'blocked'
        ? step.decideAction(context)
        : NOT_NEEDED,
  };
}

function listTryNumbers({ probePorts }: IpOrder): number[] {
  return range(1, (probePorts.length > 0 ? MAX_TRIES : 1) + 1);
}

function getIpName({ namePrefix }: IpOrder, tryNumber: number): string {
  return `${namePrefix}-${tryNumber}`;
}

function getProbeStepName(tryNumber: number): string {
  return `Probe the new address (try ${tryNumber})`;
}

import { Injectable } from '@nestjs/common';
import { MINUTE_MS } from '../../../common/time.js';
import type {
  Compensation,
  SequenceStep,
  StepContext,
  StepDecision,
} from '../../../jobs/sequences/sequence.js';
import { NodeRepository } from '../../../remna/api/node.repository.js';
import type { NodeRecord } from '../../../remna/api/node.schema.js';
import { WorkerHealthService } from '../../../remna/domain/connectivity/worker-health.service.js';
import { toNodeResource } from '../../monitoring/finding.js';
import { SilenceService } from '../../monitoring/incidents/silence.service.js';
import { ABSENT, describeDeletion, type Lookup, NOT_NEEDED } from './step-types.js';

/** Enough for cloud-init to install Docker and pull the agent's image. */
const CONNECTION_TIMEOUT_MS = 10 * MINUTE_MS;
/** By then the panel's health check has noticed that a node does not answer at its new address. */
const STALE_STATUS_MS = 90_000;

const NODE_DELETED: StepDecision = { fail: 'The node no longer exists' };
const NODE_MOVED = {
  trafficRedirected: "The panel sends the node's private keys and its users' credentials to the new address.",
  infrastructureDisrupted: 'The panel stops managing the node at its current address.',
};

/** The steps on a panel node. */
@Injectable()
export class NodeSteps {
  constructor(
    private readonly nodes: NodeRepository,
    private readonly silences: SilenceService,
    private readonly workerHealth: WorkerHealthService,
  ) {}

  createLookup(isMatch: (node: NodeRecord) => boolean): Lookup<NodeRecord> {
    return async () => (await this.nodes.listNodeRecords()).find(isMatch);
  }

  createStep(
    findNode: Lookup<NodeRecord>,
    step: Omit<SequenceStep, 'decideAction'>,
    decideAction: (node: NodeRecord, context: StepContext) => StepDecision | Promise<StepDecision>,
    ifAbsent = NODE_DELETED,
  ): SequenceStep {
    return {
      ...step,
      decideAction: async (context) => {
        const node = await findNode();
        return node ? decideAction(node, context) : ifAbsent;
      },
    };
  }

  /** `getAddress` returns undefined where the node's address must stay. */
  createAddressStep(
    name: string,
    findNode: Lookup<NodeRecord>,
    getAddress: (node: NodeRecord) => Promise<string | undefined>,
  ): SequenceStep {
    return this.createStep(findNode, { name, tool: 'node_manage', effects: NODE_MOVED }, async (node) => {
      const address = await getAddress(node);
      return address ? { write: { action: 'update', uuid: node.uuid, address } } : NOT_NEEDED;
    });
  }

  /** Returns `decision` unless the panel's worker is down, which alone starts Xray and updates a node's status. */
  async awaitWorker({ call }: StepContext, decision: StepDecision): Promise<StepDecision> {
    const worker = await this.workerHealth.readState(call);
    return worker === 'down' || worker === 'unread'
      ? { wait: `the panel's worker, which is ${worker}` }
      : decision;
  }

  /** After an address change the panel shows the old connection until it has tried the new address. */
  createConnectionCheck(name: string, findNode: Lookup<NodeRecord>): SequenceStep {
    return this.createStep(findNode, { name, timeoutMs: CONNECTION_TIMEOUT_MS }, async (node, context) => {
      const isCurrent =
        Date.parse(node.lastStatusChange ?? '') >= context.jobStartMs || context.elapsedMs >= STALE_STATUS_MS;
      return node.isConnected && !node.isConnecting && isCurrent
        ? this.awaitWorker(context, { done: 'connected' })
        : { wait: `the panel to connect to the node at ${node.address}` };
    });
  }

  createDisableSteps(findNode: Lookup<NodeRecord>): { step: SequenceStep; compensation: Compensation } {
    const effects = { infrastructureDisrupted: "It disconnects the node's users." };
    const step = this.createStep(
      findNode,
      { name: 'Disable the node', tool: 'node_manage', effects },
      ({ uuid }) => ({
        write: { action: 'disable', uuid },
      }),
    );
    const enable = this.createStep(
      findNode,
      { name: 'Enable the node again', tool: 'node_manage' },
      ({ uuid }) => ({ write: { action: 'enable', uuid } }),
      NOT_NEEDED,
    );
    return { step, compensation: { ...enable, compensates: [step] } };
  }

  createDeletionStep(findNode: Lookup<NodeRecord>, description: string): SequenceStep {
    const effects = describeDeletion(description);
    return this.createStep(
      findNode,
      { name: 'Delete the node', tool: 'node_manage', effects },
      ({ uuid }) => ({ write: { action: 'delete', uuid } }),
      ABSENT,
    );
  }

  /** The silence also ends by itself, so that a job that never continues cannot hide a fault. */
  createSilenceSteps(
    origin: string,
    findNode: Lookup<NodeRecord>,
    getEndMs: () => number,
    graceMs = 0,
  ): { step: SequenceStep; compensation: Compensation } {
    const effects = { safeguardRemoved: "The node's alerts are silenced meanwhile." };
    const step = this.createStep(findNode, { name: "Silence the node's alerts", effects }, async (node) => {
      await this.silences.silenceResource({ resource: toNodeResource(node), origin }, getEndMs());
      return { done: 'silenced' };
    });
    const end = this.createStep(
      findNode,
      { name: 'End the silence' },
      async (node) => {
        await this.silences.silenceResource({ resource: toNodeResource(node), origin }, Date.now() + graceMs);
        return { done: 'unsilenced' };
      },
      NOT_NEEDED,
    );
    return { step, compensation: { ...end, compensates: [step], runsOnSuccess: true } };
  }
}

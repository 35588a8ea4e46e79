import { Injectable } from '@nestjs/common';
import { DAY_MS, MINUTE_MS } from '../../../common/time.js';
import type { Sequence, SequencePlan, SequenceStep } from '../../../jobs/sequences/sequence.js';
import { isHostOffered } from '../../../remna/domain/connectivity/host-routes.js';
import { requireOtherLiveNodes } from '../../../remna/domain/nodes/node-action-drafts.js';
import { getNodeSubject } from '../../../remna/domain/nodes/node-effects.js';
import { Settings } from '../../../settings/settings.js';
import { parseBoundary } from '../../../toolkit/date-range.js';
import { ToolError } from '../../../toolkit/index.js';
import {
  describeSharedHosts,
  formatHosts,
  type HostReference,
  listOwnHosts,
  type NodeReference,
  toHostReferences,
  toNodeReference,
} from '../footprint/footprint.js';
import { FootprintService } from '../footprint/footprint.service.js';
import { HostSteps } from '../steps/host-steps.js';
import { NodeSteps } from '../steps/node-steps.js';
import { toCompensation } from '../steps/step-types.js';

/** Well within the time for which a paused job can be resumed. */
const MAX_DAYS = 3;
/** For the node to connect again before its alerts return. */
const SILENCE_MARGIN_MS = 10 * MINUTE_MS;

/** The stored parameters of `node_maintenance`. */
export interface Maintenance {
  node: NodeReference;
  until: string;
  hosts: HostReference[];
  usersOnline: number;
  warnings: string[];
}

/** Takes a node out of service until a time. Its compensations are also its normal end. */
@Injectable()
export class MaintenanceSequence implements Sequence<Maintenance> {
  readonly name = 'node_maintenance';

  constructor(
    private readonly settings: Settings,
    private readonly footprints: FootprintService,
    private readonly nodeSteps: NodeSteps,
    private readonly hostSteps: HostSteps,
  ) {}

  async planMaintenance(query: string, untilText: string): Promise<Maintenance> {
    const end = parseBoundary(untilText, this.settings.values.HQ_MCP_SHM_TZ ?? 'UTC', 'end');
    const until = end.toString({ timeZoneName: 'never', smallestUnit: 'second' });
    const durationMs = end.epochMilliseconds - Date.now();
    if (durationMs <= 0 || durationMs > MAX_DAYS * DAY_MS)
      throw new ToolError('invalid_input', `until=${until} is not within the next ${MAX_DAYS} days`);
    const footprint = await this.footprints.readFootprint(query, false);
    const { node, nodes } = footprint;
    requireOtherLiveNodes(node, nodes);
    return {
      node: toNodeReference(node),
      until,
      hosts: toHostReferences(listOwnHosts(footprint).filter(isHostOffered)),
      usersOnline: node.usersOnline,
      warnings: describeSharedHosts(footprint),
    };
  }

  buildPlan({ node, until, hosts, usersOnline, warnings }: Maintenance): SequencePlan {
    const untilMs = Date.parse(until);
    const findNode = this.nodeSteps.createLookup(({ uuid }) => uuid === node.uuid);
    const check = this.nodeSteps.createStep(findNode, { name: 'Check the end time' }, () =>
      Date.now() < untilMs ? { done: 'in_time' } : { fail: `until=${until} has passed` },
    );
    const silence = this.nodeSteps.createSilenceSteps(this.name, findNode, () => untilMs + SILENCE_MARGIN_MS);
    const hostSteps = this.hostSteps.createDisableSteps(hosts);
    const disabling = this.nodeSteps.createDisableSteps(findNode);
    const wait: SequenceStep = {
      name: `Wait until ${until}`,
      timeoutMs: Infinity,
      decideAction: () => {
        const delayMs = Math.min(untilMs - Date.now(), MINUTE_MS);
        return Promise.resolve(delayMs > 0 ? { wait: until, delayMs } : { done: 'ended' });
      },
    };
    const connection = this.nodeSteps.createConnectionCheck('Wait for the node to connect', findNode);
    return {
      subject: getNodeSubject(node),
      steps: [check, silence.step, ...hostSteps.steps, disabling.step, wait],
      compensations: [
        disabling.compensation,
        toCompensation(connection, [disabling.step]),
        ...hostSteps.compensations,
        silence.compensation,
      ].map((step) => ({ ...step, runsOnSuccess: true })),
      outline: [
        `Silence the node's alerts, and disable it and its hosts: ${formatHosts(hosts)}`,
        `At ${until}, enable what the job disabled, and end the silence`,
      ],
      cost: 'Cost: unchanged.',
      downtime: `Downtime: until ${until}. The node's users (${usersOnline} online now) are disconnected.`,
      checks: 'The hosts are enabled only once the node has connected again; if it does not, the job pauses.',
      warnings,
      followUps: [],
    };
  }
}

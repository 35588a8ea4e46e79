import { Injectable } from '@nestjs/common';
import { BandwidthRepository } from '../../../remna/api/bandwidth.repository.js';
import type { PanelNode } from '../../../remna/api/node.schema.js';
import { CHECK_SKIPPED, skipIfScopeDenied } from '../../../remna/domain/connectivity/optional-check.js';
import { isNodeLive } from '../../../remna/domain/nodes/node-rules.js';
import {
  estimateOnlineFromTraffic,
  type OnlineDropThreshold,
} from '../../../remna/domain/status/availability.js';
import { Settings } from '../../../settings/settings.js';
import { StoreError } from '../../../store/store-errors.js';
import type { ReadContext } from '../../../toolkit/index.js';
import { OnlineCountRepository, type OnlineHistory } from './online-count.repository.js';
import {
  adjustToFleet,
  assessOnlineCount,
  type Baseline,
  computeBaseline,
  type OnlineAssessment,
} from './online-rules.js';

const TRAFFIC_CHECK = { subject: 'whether a node has lost its users', scope: 'bandwidth-stats:read' };

/** Compares each live node's online count with its history and with the other nodes. */
@Injectable()
export class OnlineDropService {
  private readonly threshold: OnlineDropThreshold;

  constructor(
    { values }: Settings,
    private readonly onlineCounts: OnlineCountRepository,
    private readonly bandwidth: BandwidthRepository,
  ) {
    this.threshold = {
      minExpected: values.HQ_MCP_STATUS_DROP_MIN_EXPECTED,
      ratio: values.HQ_MCP_STATUS_DROP_RATIO,
    };
  }

  /** `nodes` is the whole fleet. The result has an entry for each live one. */
  async compareNodes(nodes: PanelNode[], context: ReadContext): Promise<Map<PanelNode, OnlineAssessment>> {
    const liveNodes = nodes.filter(isNodeLive);
    const histories = await this.readHistories(context);
    const baselines = new Map(liveNodes.map((node) => [node, computeBaseline(histories.get(node.uuid))]));
    const estimateBaseline = baselines.values().every(Boolean)
      ? undefined
      : await this.createTrafficEstimator(liveNodes, context);
    return new Map(
      liveNodes.map((node) => {
        const baseline = adjustToFleet(node, baselines, this.threshold) ?? estimateBaseline?.(node);
        return [node, assessOnlineCount(node, baseline, histories.get(node.uuid)?.peak ?? 0, this.threshold)];
      }),
    );
  }

  /** Adds the current counts to the history. `assessments` is the result of `compareNodes`. */
  recordCounts(nodes: PanelNode[], assessments: Map<PanelNode, OnlineAssessment>): Promise<void> {
    return this.onlineCounts.addSamples(
      nodes.map((node) => ({
        nodeUuid: node.uuid,
        usersOnline: node.usersOnline,
        sampleClass: assessments.get(node)?.sampleClass ?? 'anomalous',
      })),
    );
  }

  /** For nodes without a history. A share says nothing about a node that has no peer with users. */
  private async createTrafficEstimator(
    liveNodes: PanelNode[],
    context: ReadContext,
  ): Promise<((node: PanelNode) => Baseline) | undefined> {
    if (liveNodes.length < 2) return undefined;
    const { value: traffic } = await context.readSource(
      TRAFFIC_CHECK.subject,
      skipIfScopeDenied(context, TRAFFIC_CHECK, this.bandwidth.getWeeklyNodeTraffic()),
    );
    if (!traffic) return undefined;
    return (node) => ({
      online: estimateOnlineFromTraffic(node, liveNodes, traffic),
      basis: 'traffic_share',
    });
  }

  /** Reads must keep working while the store is down. */
  private async readHistories(context: ReadContext): Promise<Map<string, OnlineHistory>> {
    try {
      return await this.onlineCounts.readHistories();
    } catch (error) {
      if (!(error instanceof StoreError)) throw error;
      context.addWarning(
        CHECK_SKIPPED,
        'Not checked: earlier online counts, since the store cannot be read.',
      );
      return new Map();
    }
  }
}

import { Injectable } from '@nestjs/common';
import { uniq } from 'es-toolkit';
import * as z from 'zod';
import type { ReadContext } from '../../../toolkit/index.js';
import { NodeRepository } from '../../api/node.repository.js';
import { type NodeGrant, nodeGrantSchema } from '../../api/node.schema.js';
import { PanelUserRepository } from '../../api/panel-user.repository.js';
import { TargetResolver } from '../targets/target-resolver.js';
import { findAccessProblem } from './access-problem.js';
import { type Reach, ReachService } from './reach.service.js';

const USER_REACH = z.lazy(() =>
  z.object({
    userId: z.number(),
    nodeCount: z.number(),
    liveNodeCount: z.number().nullable(),
    hasHost: z.boolean().nullable(),
    countries: z.array(z.string()),
    squadNames: z.array(z.string()),
    nodes: z.array(
      nodeGrantSchema
        .omit({ activeSquads: true })
        .extend({ isLive: z.boolean().nullable(), squads: nodeGrantSchema.shape.activeSquads }),
    ),
  }),
);

export const REACH_REPORT = z.lazy(() =>
  z.object({
    reach: USER_REACH.nullable(),
    tags: z.object({ count: z.number(), catalogue: z.array(z.string()) }).nullable(),
  }),
);

export type ReachReport = z.infer<typeof REACH_REPORT>;

@Injectable()
export class ReachReportService {
  constructor(
    private readonly targets: TargetResolver,
    private readonly nodes: NodeRepository,
    private readonly reach: ReachService,
    private readonly users: PanelUserRepository,
  ) {}

  async readUserReach(context: ReadContext, userId: number): Promise<ReachReport['reach']> {
    const { found, user } = await this.targets.resolveUser(context, userId);
    if (found === false) return null;
    const [{ value: grants }, { value: reach }] = await Promise.all([
      context.readSource('the granted nodes', this.nodes.listGrantedNodes(userId)),
      context.readSource('which nodes are up and have a host', this.reach.getReach(userId)),
    ]);

    const problem = user && findAccessProblem(user);
    if (problem && problem !== 'no_squad' && problem !== 'indeterminate')
      context.addWarning(
        'account_cannot_connect',
        `Regardless of its squads, the account cannot connect: ${problem}.`,
      );
    if (!grants) return null;
    warnOfReachGaps(context, grants, reach);

    return {
      userId,
      nodeCount: grants.length,
      liveNodeCount: reach?.live.length ?? null,
      hasHost: reach?.hasHost ?? null,
      countries: uniq(grants.map(({ countryCode }) => countryCode)).sort(),
      squadNames: uniq(
        grants.flatMap(({ activeSquads }) => activeSquads.map(({ squadName }) => squadName)),
      ).sort(),
      nodes: grants.map(({ activeSquads, ...node }) => ({
        ...node,
        isLive: reach?.live.some(({ uuid }) => uuid === node.uuid) ?? null,
        squads: activeSquads,
      })),
    };
  }

  async readTags(context: ReadContext): Promise<ReachReport['tags']> {
    const { value: catalogue } = await context.readSource('tags', this.users.listTags());
    if (catalogue?.length === 0) context.addWarning('feature_present_but_unused', 'No user has a tag.');
    return catalogue ? { count: catalogue.length, catalogue } : null;
  }
}

function warnOfReachGaps(context: ReadContext, grants: NodeGrant[], reach: Reach | undefined): void {
  if (grants.length === 0)
    context.addWarning('client_reaches_no_node', 'The account is in no squad that grants a node.');
  else if (reach?.live.length === 0)
    context.addWarning(
      'client_reaches_no_live_node',
      'Every node that the account is granted is down or disabled.',
    );
  else if (reach?.hasHost === false)
    context.addWarning('client_reaches_no_host', "No enabled host points to the account's live nodes.");
  if (
    grants.some(({ activeSquads }) => activeSquads.every(({ activeInbounds }) => activeInbounds.length === 0))
  )
    context.addWarning(
      'reachable_node_grants_no_inbound',
      'A listed node grants the account no inbound, so it cannot be used.',
    );
}

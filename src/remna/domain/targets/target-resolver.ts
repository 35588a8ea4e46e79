import { Injectable } from '@nestjs/common';
import { pick } from 'es-toolkit';
import * as z from 'zod';
import { markPersonal, type ReadContext } from '../../../toolkit/index.js';
import { NodeRepository } from '../../api/node.repository.js';
import { panelNodeSchema } from '../../api/node.schema.js';
import { PanelUserRepository } from '../../api/panel-user.repository.js';
import type { PanelUser } from '../../api/panel-user.schema.js';
import { type CallerProfile, maskHostnames } from '../hostname-mask.js';

export const USER_SUMMARY = z.lazy(() =>
  z.object({
    id: z.number(),
    username: markPersonal(z.string()),
    status: z.string(),
    onlineAt: z.string().nullable(),
  }),
);

export const NODE_SUMMARY = z.lazy(() =>
  panelNodeSchema.pick({ uuid: true, name: true, countryCode: true, isConnected: true, isDisabled: true }),
);

export interface ResolvedUser {
  /** Null if the read failed. */
  found: boolean | null;
  user: PanelUser | null;
}

export function summarizeUser(user: PanelUser | null): z.infer<typeof USER_SUMMARY> | null {
  return user && { ...pick(user, ['id', 'username', 'status']), onlineAt: user.userTraffic.onlineAt };
}

export function warnUnknownNode(context: ReadContext, uuid: string): void {
  context.addWarning('node_not_in_panel', `There is no such node: node_uuid=${uuid}.`);
}

/** Reads the user or node that a request targets. A failed read is a warning, not an error. */
@Injectable()
export class TargetResolver {
  constructor(
    private readonly users: PanelUserRepository,
    private readonly nodes: NodeRepository,
  ) {}

  async resolveUser(context: ReadContext, id: number): Promise<ResolvedUser> {
    const { ok, value: user = null } = await context.readSource(
      'the account, and whether it exists',
      this.users.findById(id),
    );
    if (!ok) context.addWarning('card_unavailable', `Panel account ${id} could not be read.`);
    else if (!user)
      context.addWarning(
        'user_not_found',
        `There is no such panel account: user_id=${id}. Panel ids are not SHM client ids.`,
      );
    return { found: ok ? user !== null : null, user };
  }

  async resolveNode(
    context: ReadContext,
    uuid: string,
    profile: CallerProfile,
  ): Promise<z.infer<typeof NODE_SUMMARY> | null> {
    const nodes = await context.readSource("the node's name and state", this.nodes.listNodes());
    if (!nodes.ok) context.addWarning('node_listing_unavailable', 'The list of nodes could not be read.');
    const node = nodes.value?.find((candidate) => candidate.uuid === uuid);
    return node ? { ...NODE_SUMMARY.parse(node), name: maskHostnames(node.name, profile) } : null;
  }
}

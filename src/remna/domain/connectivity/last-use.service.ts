import { Injectable } from '@nestjs/common';
import * as z from 'zod';
import { markPersonal, type ReadContext } from '../../../toolkit/index.js';
import { NodeRepository } from '../../api/node.repository.js';
import type { PanelUser } from '../../api/panel-user.schema.js';
import { SubscriptionRequestRepository } from '../../api/subscription-request.repository.js';
import { type CallerProfile, createAddressMask, maskHostnames } from '../hostname-mask.js';
import { getNodeStatus } from '../nodes/node-rules.js';

/** The customer's app writes the user agent, so only its leading product and version are returned. */
const PRODUCT_TOKEN = /^[\w.-]{1,24}(\/[\w.-]{1,16})?/;

/** A member is absent when the panel has no record of it. */
export const LAST_USE = z.lazy(() =>
  z.object({
    lastNode: z.object({ name: z.string(), status: z.enum(['online', 'offline', 'disabled']) }).nullish(),
    lastApp: z.object({ name: markPersonal(z.string()).nullable(), fetchedAt: z.string() }).nullish(),
  }),
);

export type LastUse = z.infer<typeof LAST_USE>;

/** The node to which an account last connected, and the app that last fetched its subscription. */
@Injectable()
export class LastUseService {
  constructor(
    private readonly nodes: NodeRepository,
    private readonly requests: SubscriptionRequestRepository,
  ) {}

  async readLastUse(context: ReadContext, user: PanelUser, profile: CallerProfile): Promise<LastUse> {
    const [node, app] = await Promise.all([
      context.readSource('the last node', this.findLastNode(user, profile)),
      context.readSource('the last app', this.findLastApp(user)),
    ]);
    return { lastNode: node.ok ? node.value : null, lastApp: app.ok ? app.value : null };
  }

  private async findLastNode(
    { userTraffic }: PanelUser,
    profile: CallerProfile,
  ): Promise<LastUse['lastNode']> {
    if (!userTraffic.lastConnectedNodeUuid) return undefined;
    const nodes = await this.nodes.listNodes();
    const node = nodes.find(({ uuid }) => uuid === userTraffic.lastConnectedNodeUuid);
    if (!node) return null;
    const name = profile === 'bot' ? maskHostnames(createAddressMask(nodes)(node.name), profile) : node.name;
    return { name, status: getNodeStatus(node) };
  }

  private async findLastApp({ id }: PanelUser): Promise<LastUse['lastApp']> {
    const [request] = await this.requests.listUserRequests(id);
    return (
      request && { name: request.userAgent?.match(PRODUCT_TOKEN)?.[0] ?? null, fetchedAt: request.requestAt }
    );
  }
}

import { Arg, argType, Tool, type ToolCall, type ToolHandler } from '../../../toolkit/index.js';
import {
  SUBSCRIPTION_REPORT,
  type SubscriptionReport,
} from '../../domain/subscriptions/subscription.schema.js';
import { SubscriptionService } from '../../domain/subscriptions/subscription.service.js';

class SubscriptionInspectInput {
  @Arg(argType.id, { description: 'Panel id' })
  user_id!: number;

  @Arg(argType.limit(100))
  limit = 20;

  @Arg(argType.offset)
  offset = 0;
}

@Tool({
  name: 'subscription_inspect',
  description:
    'One panel account: status, traffic, devices, and when and with which app it fetched its subscription.',
  input: SubscriptionInspectInput,
  output: SUBSCRIPTION_REPORT,
  backends: ['remna'],
  toolset: 'subscribers',
  bots: { panelUser: 'user_id' },
})
export class SubscriptionInspectTool implements ToolHandler<SubscriptionInspectInput> {
  constructor(private readonly subscriptions: SubscriptionService) {}

  handleCall(
    { user_id, limit, offset }: SubscriptionInspectInput,
    call: ToolCall,
  ): Promise<SubscriptionReport> {
    return this.subscriptions.inspectSubscription(call, user_id, { limit, offset }, call.caller.profile);
  }
}

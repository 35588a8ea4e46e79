import { isCustomerScoped } from '../../../toolkit/caller.js';
import { Arg, argType, Tool, type ToolCall, type ToolHandler } from '../../../toolkit/index.js';
import {
  SUBSCRIPTION_PAGE_REPORT,
  type SubscriptionPageReport,
} from '../../domain/subscription-pages/subscription-page.schema.js';
import { SubscriptionPageService } from '../../domain/subscription-pages/subscription-page.service.js';

class SubpageReadInput {
  @Arg(argType.text(), { optional: true })
  uuid?: string;

  @Arg(argType.text(), { optional: true, description: 'Such as ios' })
  platform?: string;

  @Arg(argType.text())
  locale = 'en';

  @Arg(argType.boolean)
  include_bodies = true;

  @Arg(argType.boolean)
  include_snippets = true;

  @Arg(argType.limit(50))
  limit = 10;

  @Arg(argType.offset)
  offset = 0;
}

@Tool({
  name: 'subpage_read',
  description:
    'What the subscription page shows customers: apps, set-up steps and links per platform; also the names of Xray snippets.',
  input: SubpageReadInput,
  output: SUBSCRIPTION_PAGE_REPORT,
  backends: ['remna'],
  toolset: 'subscribers',
  bots: 'concerns-no-customer',
})
export class SubpageReadTool implements ToolHandler<SubpageReadInput> {
  constructor(private readonly pages: SubscriptionPageService) {}

  handleCall(
    { include_snippets, ...query }: SubpageReadInput,
    call: ToolCall,
  ): Promise<SubscriptionPageReport> {
    return this.pages.readReport(call, {
      ...query,
      include_snippets: include_snippets && !isCustomerScoped(call.caller),
    });
  }
}

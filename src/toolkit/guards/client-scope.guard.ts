import { type ExecutionContext, Injectable } from '@nestjs/common';
import { isObject } from 'class-validator';
import { type Caller, isCustomerScoped } from '../caller.js';
import {
  type CustomerScope,
  type Customer,
  type CustomerClaim,
  CustomerDirectory,
} from '../customer-scope.js';
import { ToolCall } from '../tool-call.js';
import { ToolError } from '../tool-error.js';
import type { ToolSpec } from '../tool-spec.js';
import { AccessGuard } from './access.guard.js';

type Arguments = Record<string, unknown>;

/** A support bot relays untrusted input, so it may read only the customer that its code supplies. */
@Injectable()
export class ClientScopeGuard extends AccessGuard {
  constructor(private readonly directory: CustomerDirectory) {
    super();
  }

  getDenialReason(tool: ToolSpec, caller: Caller): string | undefined {
    return isCustomerScoped(caller) && typeof tool.bots === 'object' && !caller.customer
      ? 'No customer is named.'
      : undefined;
  }

  override async canActivate(context: ExecutionContext): Promise<boolean> {
    await super.canActivate(context);
    const call = ToolCall.getFromContext(context);
    const { tool, caller } = call;
    if (!isCustomerScoped(caller) || typeof tool.bots !== 'object') return true;

    call.customer = await this.directory.findCustomer(parseCustomerClaim(caller.customer));
    if (!call.customer) throw createUnknownCustomerError();
    const args: unknown = context.getArgByIndex(0);
    // Anything but an object is refused by validation.
    if (isObject<Arguments>(args)) await applyCustomerScope(args, tool.bots, call.customer);
    return true;
  }
}

async function applyCustomerScope(
  args: Arguments,
  { client, panelUser, search = [], refuses = [] }: CustomerScope,
  customer: Customer,
): Promise<void> {
  const isGiven = (name: string): boolean => args[name] !== undefined && args[name] !== null;
  const refused = refuses.find(isGiven);
  if (refused)
    throw new ToolError(
      'invalid_input',
      `${refused} is not available to a bot that is scoped to one customer`,
    );

  if (client && (args[client] ??= customer.clientId) !== customer.clientId)
    throw createUnknownCustomerError();
  if (search[0] && !search.some(isGiven)) args[search[0]] = String(customer.clientId);
  if (!panelUser || (client && !isGiven(panelUser))) return;

  const ownAccountIds = await customer.listPanelUserIds();
  if (!isGiven(panelUser) && ownAccountIds.length === 0)
    throw new ToolError('not_found', 'This customer has no panel account');
  if (!isGiven(panelUser) && ownAccountIds.length > 1) {
    throw new ToolError(
      'invalid_input',
      `${panelUser} is required: this customer has the accounts ${ownAccountIds.join(', ')}`,
    );
  }
  if (!ownAccountIds.includes((args[panelUser] ??= ownAccountIds[0]) as number))
    throw createUnknownCustomerError();
}

function parseCustomerClaim({ clientId, telegramId }: CustomerClaim = {}): {
  clientId?: number;
  telegramId?: number;
} {
  const [client, telegram] = [clientId, telegramId].map((claimed) => {
    if (claimed === undefined) return undefined;
    const digits = typeof claimed === 'number' || typeof claimed === 'string' ? String(claimed).trim() : '';
    if (/^[1-9]\d{0,14}$/.test(digits)) return Number(digits);
    throw new ToolError(
      'invalid_input',
      "The customer's client id or Telegram id must be one positive whole number",
    );
  });
  return { clientId: client, telegramId: telegram };
}

/** Identical for another customer's id and for an unknown id, so that ids cannot be enumerated. */
function createUnknownCustomerError(): ToolError {
  return new ToolError('not_found', 'No such customer');
}

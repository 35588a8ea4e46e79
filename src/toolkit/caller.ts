import type { Settings } from '../settings/settings.js';
import type { CapName } from '../settings/variables.js';
import type { CustomerClaim } from './customer-scope.js';

export type Profile = 'human' | 'bot';
export type Mode = 'ro' | 'rw';
export type Transport = 'stdio' | 'mcp' | 'rest' | 'cli' | 'telegram';

export interface Caller {
  /** `local` for whoever started the process, `terminal:…` for a person at it; over HTTP, see `CallerName`. */
  name: string;
  profile: Profile;
  mode: Mode;
  transport: Transport;
  /** Whether a bot may read every customer, or only the one that it names. */
  botClients: 'own' | 'any';
  customer?: CustomerClaim;
  /** Lower than the process's, for this caller alone. */
  caps?: Partial<Record<CapName, number>>;
  /** Its own allow and deny lists, which narrow the tools that its profile and mode give it. */
  toolLists?: { allows: (tool: string) => boolean; denies: (tool: string) => boolean };
  personalDataOverRest?: boolean;
  /** The OIDC group that gives it its permissions. */
  group?: string;
  /** Ties one request's log lines and journal records together. */
  requestId?: string;
}

/** A caller with the rights of the process itself. */
export function createProcessCaller({ values }: Settings, transport: Transport, name = 'local'): Caller {
  const caller = {
    name,
    profile: values.HQ_MCP_PROFILE,
    mode: values.HQ_MCP_MODE,
    transport,
    botClients: values.HQ_MCP_BOT_CLIENTS,
  };
  return bindCustomer(caller, {
    clientId: values.HQ_MCP_BOT_CLIENT_ID,
    telegramId: values.HQ_MCP_BOT_TELEGRAM_ID,
  });
}

/** Keeps an existing claim, so that a request cannot replace the customer that the process was started for. */
export function bindCustomer(caller: Caller, claim: CustomerClaim): Caller {
  const isNamed = claim.clientId !== undefined || claim.telegramId !== undefined;
  return isNamed && !caller.customer ? { ...caller, customer: claim } : caller;
}

/** A staff bot that supplies a customer is scoped to that customer too. */
export function isCustomerScoped({ profile, botClients, customer }: Caller): boolean {
  return profile === 'bot' && (botClients === 'own' || customer !== undefined);
}

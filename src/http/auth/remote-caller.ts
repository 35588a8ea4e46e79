import picomatch from 'picomatch';
import type { Settings } from '../../settings/settings.js';
import { type Caller, createProcessCaller } from '../../toolkit/caller.js';
import type { Permissions } from './permissions.js';

export interface RequestLimits {
  calls: number;
  windowMs: number;
  concurrency: number;
  queue: number;
  bodyBytes: number;
}

/** A caller over HTTP. */
export interface RemoteCaller extends Caller {
  mayApprove: boolean;
  limits: RequestLimits;
}

const DEFAULT_BODY_BYTES = { human: 262_144, bot: 16_384 };

/** Plans are owned by caller name, so each kind of caller has its own namespace. A label cannot contain a colon. */
export const CallerName = {
  fromLabel: (label: string): string => (label === 'local' ? 'http:local' : label),
  fromEntry: (name: string): string => `caller:${name}`,
  fromSubject: (issuer: string, subject: string): string => `oidc:${issuer} ${subject}`,
};

/** Creates the caller of an `HQ_MCP_HTTP_TOKENS` entry, which has the process's permissions and cannot approve. */
export function createLabelledCaller(settings: Settings, label: string): RemoteCaller {
  const caller = createProcessCaller(settings, 'rest', CallerName.fromLabel(label));
  return { ...caller, mayApprove: false, limits: resolveLimits(settings, caller) };
}

/** Creates a caller with `permissions`, limited to those of the process. */
export function createRemoteCaller(settings: Settings, name: string, permissions: Permissions): RemoteCaller {
  const processCaller = createProcessCaller(settings, 'rest', name);
  const profile = processCaller.profile === 'bot' ? 'bot' : permissions.profile;
  const isAllowed = picomatch(permissions.allow_tools ?? '*', { nocase: true });
  const isDenied = picomatch(permissions.deny_tools, { nocase: true });
  return {
    ...processCaller,
    profile,
    mode: processCaller.mode === 'ro' ? 'ro' : permissions.mode,
    botClients: processCaller.botClients === 'own' ? 'own' : permissions.bot_clients,
    toolLists: { allows: (tool) => isAllowed(tool), denies: (tool) => isDenied(tool) },
    caps: {
      HQ_MCP_MAX_OP_AMOUNT: permissions.caps.op_amount,
      HQ_MCP_MAX_BULK_USERS: permissions.caps.bulk_users,
      HQ_MCP_MAX_DAILY_AMOUNT: permissions.caps.daily_amount,
      HQ_MCP_MAX_DAILY_USERS: permissions.caps.daily_users,
      HQ_MCP_MAX_MONTHLY_COST: permissions.caps.monthly_cost,
    },
    personalDataOverRest: permissions.rest_personal_data,
    mayApprove: permissions.may_approve && profile === 'human' && processCaller.mode === 'rw',
    limits: resolveLimits(settings, { profile }, permissions),
  };
}

function resolveLimits(
  { values }: Settings,
  { profile }: Pick<Caller, 'profile'>,
  overrides: Partial<Permissions> = {},
): RequestLimits {
  return {
    calls: overrides.rate_limit?.calls ?? values.HQ_MCP_BUDGET_LIMIT,
    windowMs: overrides.rate_limit ? overrides.rate_limit.seconds * 1000 : values.HQ_MCP_BUDGET_WINDOW_MS,
    concurrency: overrides.concurrency ?? values.HQ_MCP_CALLER_CONCURRENCY,
    queue: overrides.queue ?? values.HQ_MCP_CALLER_QUEUE,
    bodyBytes: overrides.max_body_bytes ?? DEFAULT_BODY_BYTES[profile],
  };
}

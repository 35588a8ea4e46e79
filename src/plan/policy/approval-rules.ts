import { round, sumBy, uniq } from 'es-toolkit';
import { type Effect, type Effects, getSubjectKey } from './effects.js';

const MAX_UNAPPROVED_UNPAID_CUTOFFS = 25;
const MAX_UNAPPROVED_UNPRICED_DAYS = 31;
const MAX_LISTED_LINKS = 10;

export type CutoffKind = 'paid_cutoff' | 'unpaid_cutoff';

export interface ApprovalContext {
  /** Queries over the writes of the last 24 hours that no person approved. */
  history: {
    countSubjects(kind: CutoffKind | 'recipient', subjectKeys: ReadonlySet<string>): Promise<number>;
    getUnpricedDays(subjectKeys: string[]): Promise<Map<string, number>>;
  };
  maxPaidCutoffs: number;
  maxRecipients: number;
}

/** Returns why a person must approve, or undefined. */
type ApprovalRule = (
  effects: Effects,
  context: ApprovalContext,
) => Promise<string | undefined> | string | undefined;

/** The rules that depend on neither a count nor earlier writes. */
const RISK_RULES = {
  external_link: checkExternalLinks,
  negative_balance: ({ valueMoved }) =>
    valueMoved.some(
      ({ direction, resultingBalance = 0 }) => direction === 'from_customer' && resultingBalance < 0,
    )
      ? "It takes a client's balance or bonus below zero."
      : undefined,
  infrastructure_disrupted: ({ infrastructureDisrupted }) => describeEffects(infrastructureDisrupted),
  traffic_redirected: ({ trafficRedirected }) => describeEffects(trafficRedirected),
  irreversible: ({ irreversible }) => describeEffects(irreversible),
  safeguard_removed: ({ safeguardRemoved }) => describeEffects(safeguardRemoved),
  code_changed: ({ codeChanged }) => describeEffects(codeChanged),
  unpredictable: ({ unpredictable }) => describeEffects(unpredictable),
} satisfies Record<string, (effects: Effects) => string | undefined>;

const APPROVAL_RULES = {
  paid_cutoffs: (effects, { history, maxPaidCutoffs }) =>
    checkCutoffs(effects, history, 'paid_cutoff', {
      limit: maxPaidCutoffs,
      noun: 'whose access is or may be paid for',
    }),
  unpaid_cutoffs: (effects, { history }) =>
    checkCutoffs(effects, history, 'unpaid_cutoff', {
      limit: MAX_UNAPPROVED_UNPAID_CUTOFFS,
      noun: 'that are not paid for',
    }),
  unpriced_time: (effects, { history }) => checkUnpricedTime(effects, history),
  message_recipients: checkRecipients,
  ...RISK_RULES,
} satisfies Record<string, ApprovalRule>;

export interface ApprovalReason {
  rule: keyof typeof APPROVAL_RULES | 'always' | 'rejected_before' | 'job_budget' | 'job_review';
  message: string;
}

export async function findApprovalReasons(
  effects: Effects,
  context: ApprovalContext,
): Promise<ApprovalReason[]> {
  const reasons: ApprovalReason[] = [];
  for (const [rule, checkRule] of Object.entries<ApprovalRule>(APPROVAL_RULES)) {
    const message = await checkRule(effects, context);
    if (message !== undefined) reasons.push({ rule: rule as ApprovalReason['rule'], message });
  }
  return reasons;
}

export function describeRisks(effects: Effects): string[] {
  return Object.values(RISK_RULES).flatMap((checkRule) => checkRule(effects) ?? []);
}

/** An account whose payment status is unknown counts as paid. */
export function listCutoffKeys({ accessRemoved }: Effects, kind: CutoffKind): Set<string> {
  return new Set(
    accessRemoved
      .filter(({ payment }) => (payment === 'unpaid') === (kind === 'unpaid_cutoff'))
      .map(({ subject }) => getSubjectKey(subject)),
  );
}

export function listRecipientKeys({ messageSent = [] }: Effects): Set<string> {
  return new Set(messageSent.map(({ subject }) => getSubjectKey(subject)));
}

async function checkRecipients(
  effects: Effects,
  { history, maxRecipients }: ApprovalContext,
): Promise<string | undefined> {
  const keys = listRecipientKeys(effects);
  if (keys.size === 0) return undefined;
  const totalCount = await history.countSubjects('recipient', keys);
  if (totalCount <= maxRecipients) return undefined;
  return `It sends a message to ${keys.size} of the clients. That makes ${totalCount} in 24 hours, and the limit without approval is ${maxRecipients}.`;
}

function checkExternalLinks({ messageSent = [] }: Effects): string | undefined {
  const links = uniq(messageSent.flatMap(({ externalLinks }) => externalLinks));
  if (links.length === 0) return undefined;
  return `The message has links outside HQ_MCP_MESSAGE_DOMAINS (${links.length}): ${JSON.stringify(links.slice(0, MAX_LISTED_LINKS))}.`;
}

function describeEffects(effects: readonly Effect[]): string | undefined {
  return uniq(effects.map(({ description }) => description)).join(' ') || undefined;
}

/** Counts distinct accounts. An undone cutoff stays counted, or an agent could rotate through every customer. */
async function checkCutoffs(
  effects: Effects,
  history: ApprovalContext['history'],
  kind: CutoffKind,
  { limit, noun }: { limit: number; noun: string },
): Promise<string | undefined> {
  const keys = listCutoffKeys(effects, kind);
  if (keys.size === 0) return undefined;
  const totalCount = await history.countSubjects(kind, keys);
  if (totalCount <= limit) return undefined;
  return `It removes or shortens access for ${keys.size} of the accounts ${noun}. That makes ${totalCount} in 24 hours, and the limit without approval is ${limit}.`;
}

async function checkUnpricedTime(
  effects: Effects,
  history: ApprovalContext['history'],
): Promise<string | undefined> {
  const grantedDays = sumUnpricedDays(effects);
  const earlierDays = await history.getUnpricedDays([...grantedDays.keys()]);
  const maxDays = grantedDays
    .entries()
    .map(([key, days]) => days + (earlierDays.get(key) ?? 0))
    .reduce((max, days) => Math.max(max, days), 0);
  if (maxDays <= MAX_UNAPPROVED_UNPRICED_DAYS) return undefined;
  const duration = Number.isFinite(maxDays) ? `${round(maxDays, 2)} days in 24 hours` : 'no end';
  return `It brings the time given to an account with no known price to ${duration}, and the limit without approval is ${MAX_UNAPPROVED_UNPRICED_DAYS}.`;
}

/** By subject key. A free tariff's price of zero says nothing of what its time is worth. */
export function sumUnpricedDays({ valueMoved }: Effects): Map<string, number> {
  const grants = valueMoved.filter(
    ({ asset, direction, amount }) => asset === 'time' && direction === 'to_customer' && !amount,
  );
  return new Map(
    Map.groupBy(grants, ({ subject }) => getSubjectKey(subject))
      .entries()
      .map(([key, group]) => [key, sumBy(group, ({ days = Infinity }) => days)]),
  );
}

import type { EffectView } from '../../../plan/approval/review/effect-views.js';
import type { EffectSummary } from '../../../plan/write-output.js';
import type { Tone } from '../components/feedback.js';
import { formatNumber } from './format.js';
import { findLabel, messages } from './index.js';

export interface Sentence {
  text: string;
  tone: Tone;
}

type Movement = Pick<EffectView, 'asset' | 'direction' | 'amount' | 'days' | 'resulting_balance'>;

const TONES: Record<string, Tone> = { access_restored: 'good', message_sent: 'info', code_changed: 'warn' };

/** An action that the catalogue lacks keeps the name of its argument. */
export function describeAction({
  tool,
  action,
  undoes,
}: {
  tool: string;
  action?: string;
  undoes?: string;
}): string {
  const toolLabel = findLabel(messages.actions, tool) ?? tool;
  const label =
    findLabel(messages.actions, `${tool}.${action}`) ?? (action ? `${toolLabel} (${action})` : toolLabel);
  return undoes ? messages.plans.undoOf(label) : label;
}

export function describeEffect(effect: Omit<EffectView, 'label'>): Sentence {
  const { kind, payment, amount, direction } = effect;
  if (kind === 'value_moved') return describeMovement(effect);
  if (kind === 'monthly_cost')
    return { text: messages.money.monthlyCost(formatNumber(amount), direction === 'decrease'), tone: 'warn' };
  const label = findLabel(messages.effects, kind) ?? kind;
  const text = kind === 'access_removed' && payment ? `${label} (${messages.payments[payment]})` : label;
  return { text, tone: TONES[kind] ?? 'bad' };
}

/** One sentence for each kind of effect, with its count. */
export function describeTotals(summary: EffectSummary): Sentence[] {
  const { access_removed = {}, value_moved = [], monthly_cost = 0, ...counts } = summary;
  const addCount = ({ text, tone }: Sentence, count = 1): Sentence => ({
    text: count > 1 ? `${text} × ${formatNumber(count)}` : text,
    tone,
  });
  const cost = {
    kind: 'monthly_cost',
    amount: monthly_cost && Math.abs(monthly_cost),
    direction: (monthly_cost ?? 0) < 0 ? 'decrease' : 'increase',
  } as const;
  return [
    ...Object.entries(access_removed).map(([payment, count]) =>
      addCount(describeEffect({ kind: 'access_removed', payment: payment as EffectView['payment'] }), count),
    ),
    ...value_moved.map(describeMovement),
    ...(monthly_cost === 0 ? [] : [describeEffect(cost)]),
    ...Object.entries(counts).map(([kind, count]) => addCount(describeEffect({ kind }), count)),
  ];
}

function describeMovement({
  asset = 'balance',
  direction,
  amount,
  days,
  resulting_balance,
}: Movement): Sentence {
  const { money } = messages;
  const parts = [
    money[direction === 'to_customer' ? 'toCustomer' : 'fromCustomer'][asset](formatNumber(amount)),
    days !== undefined && money.days(formatNumber(days)),
    resulting_balance !== undefined && money.result(formatNumber(resulting_balance)),
  ];
  return { text: parts.filter(Boolean).join(', '), tone: 'info' };
}

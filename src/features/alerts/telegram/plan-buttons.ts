import type { InlineKeyboardMarkup } from 'grammy/types';

export type Decision = 'approve' | 'reject';

const LABELS: Record<Decision, string> = { approve: 'Approve', reject: 'Reject' };

/** `alertId` stands for one version of one plan. */
export function createKeyboard(alertId: string, decisions: Decision[]): InlineKeyboardMarkup | undefined {
  const buttons = decisions.map((decision) => ({
    text: LABELS[decision],
    callback_data: `${decision}:${alertId}`,
  }));
  return buttons.length > 0 ? { inline_keyboard: [buttons] } : undefined;
}

export function parseButtonData(data = ''): { decision: Decision; alertId: string } | undefined {
  const [, decision, alertId] = /^(approve|reject):(\w+)$/.exec(data) ?? [];
  return alertId ? { decision: decision as Decision, alertId } : undefined;
}

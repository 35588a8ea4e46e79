import type { ComponentChildren, VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { Freshness } from '../../../../plan/approval/freshness-checker.js';
import type { PlanReview } from '../../../../plan/approval/review/plan-reviewer.js';
import { Button, ConfirmDialog } from '../../components/controls.js';
import { Notice } from '../../components/feedback.js';
import { formatPerson } from '../../i18n/format.js';
import { messages } from '../../i18n/index.js';
import { useSession } from '../../session.js';
import { refreshResources } from '../../use-resource.js';
import { EffectTotals, PlanSentence, UndoNote } from './plan-effects.js';

export type Decision = 'approve' | 'reject' | 'withdraw';

interface DecisionBarProps {
  plan: PlanReview;
  freshness: Freshness | undefined;
  isBusy: boolean;
  onDecision: (decision: Decision, body?: object) => void;
  children: ComponentChildren;
}

export function DecisionBar({ plan, freshness, isBusy, onDecision, children }: DecisionBarProps): VNode {
  const labels = messages.plans;
  const isOwn = useSession().caller === plan.by;
  const approver = plan.approval?.by;
  const isApprovable = !isOwn && !approver && freshness !== undefined && freshness.state !== 'stale';
  // The dialog keeps the plan that it was opened for, so a later revision cannot be approved unread.
  const [dialog, setDialog] = useState<{ decision: Decision; plan: PlanReview }>();
  const closeDialog = (): void => setDialog(undefined);
  const openApproval = (): void => {
    setDialog({ decision: 'approve', plan });
    refreshResources();
  };
  if (dialog?.decision === 'approve' && !isApprovable) closeDialog();

  return (
    <div class="decision-bar stack">
      {children}
      {approver && (
        <Notice tone="good">
          <strong>{labels.approvedBy(formatPerson(approver))}.</strong> {labels.awaitsAuthor}
        </Notice>
      )}
      {isOwn && !approver && <Notice tone="info">{labels.own}</Notice>}
      {freshness?.state === 'stale' && <p class="muted">{labels.staleHint}</p>}
      <div class="actions">
        <Button disabled={isBusy} onPress={() => setDialog({ decision: 'reject', plan })}>
          {labels.reject}
        </Button>
        {approver ? (
          <Button disabled={isBusy} onPress={() => onDecision('withdraw')}>
            {labels.withdraw}
          </Button>
        ) : (
          <Button variant="primary" disabled={isBusy || !isApprovable} onPress={openApproval}>
            {labels.approve}
          </Button>
        )}
      </div>
      {dialog?.decision === 'approve' && (
        <ConfirmDialog
          title={labels.approveTitle}
          confirmLabel={labels.approveConfirm}
          variant="primary"
          requirement={{ type: 'checkbox', label: labels.approveCheckbox }}
          onConfirm={() => onDecision('approve', { version: dialog.plan.version })}
          onClose={closeDialog}
        >
          <p>
            <PlanSentence plan={dialog.plan} />
          </p>
          <EffectTotals plan={dialog.plan} />
          <UndoNote plan={dialog.plan} />
          {freshness?.state === 'unchecked' && <Notice tone="warn">{messages.freshness.unchecked}</Notice>}
          {plan.apply_when_approved ? (
            <Notice tone="warn">{labels.appliesAtOnce}</Notice>
          ) : (
            <p>{labels.awaitsAuthor}</p>
          )}
        </ConfirmDialog>
      )}
      {dialog?.decision === 'reject' && (
        <ConfirmDialog
          title={labels.rejectTitle}
          confirmLabel={labels.rejectConfirm}
          variant="danger"
          requirement={{ type: 'text', label: labels.rejectReason }}
          onConfirm={(reason) => onDecision('reject', { reason })}
          onClose={closeDialog}
        >
          <p>
            <PlanSentence plan={plan} />
          </p>
        </ConfirmDialog>
      )}
    </div>
  );
}

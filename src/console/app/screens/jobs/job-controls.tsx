import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { JobAction } from '../../../../jobs/job-control.js';
import type { JobView } from '../../../../jobs/job-views.js';
import { ACTIVE_STATUSES, FINISHED_STATUSES, hasStatus } from '../../../../jobs/job.js';
import { callTool, type ToolNotes } from '../../api.js';
import { Button, ConfirmDialog } from '../../components/controls.js';
import { ActionError, ToolWarnings } from '../../components/feedback.js';
import { messages } from '../../i18n/index.js';
import { useAction } from '../../use-action.js';

export function JobControls({ job }: { job: JobView }): VNode {
  const labels = messages.jobs;
  const request = useAction();
  const [isCancelling, setCancelling] = useState(false);
  const [notes, setNotes] = useState<ToolNotes>({});
  const controlJob = (action: JobAction): void =>
    request.run(async () => setNotes(await callTool('job_control', { job_id: job.job_id, action })));
  const availability: [JobAction, boolean][] = [
    ['cancel', !hasStatus(job, FINISHED_STATUSES)],
    ['retry', Boolean(job.counts.failed) && hasStatus(job, ['paused', 'completed_with_errors', 'failed'])],
    ['pause', hasStatus(job, ACTIVE_STATUSES)],
    ['resume', job.status === 'paused'],
  ];
  return (
    <>
      <ActionError action={request} />
      <ToolWarnings result={notes} />
      <div class="actions">
        {availability.map(
          ([action, isAvailable]) =>
            isAvailable && (
              <Button
                key={action}
                disabled={request.isRunning}
                onPress={() => (action === 'cancel' ? setCancelling(true) : controlJob(action))}
              >
                {labels[action]}
              </Button>
            ),
        )}
      </div>
      {isCancelling && (
        <ConfirmDialog
          title={labels.cancelTitle}
          confirmLabel={labels.cancelConfirm}
          variant="danger"
          requirement={{ type: 'checkbox', label: labels.cancelCheckbox }}
          onConfirm={() => controlJob('cancel')}
          onClose={() => setCancelling(false)}
        />
      )}
    </>
  );
}

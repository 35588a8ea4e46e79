import type { VNode } from 'preact';
import type { SequenceView } from '../../../../jobs/job-views.js';
import { Notice } from '../../components/feedback.js';
import { messages } from '../../i18n/index.js';

export function SequenceState({ sequence }: { sequence: SequenceView }): VNode {
  const labels = messages.jobs;
  const { current_step, applied_steps, paid_resources, follow_up } = sequence;
  return (
    <>
      {current_step && (
        <p>
          <strong>{labels.currentStep}:</strong> <span lang="en">{current_step}</span>
        </p>
      )}
      {paid_resources.length > 0 && (
        <Notice tone="warn">
          <TextList title={labels.paidResources} texts={paid_resources} />
        </Notice>
      )}
      {follow_up.length > 0 && (
        <Notice tone="info">
          <TextList title={labels.followUp} texts={follow_up} />
        </Notice>
      )}
      {applied_steps.length > 0 && <TextList title={labels.appliedSteps} texts={applied_steps} />}
    </>
  );
}

function TextList({ title, texts }: { title: string; texts: string[] }): VNode {
  return (
    <div>
      <strong>{title}</strong>
      <ul lang="en">
        {texts.map((text, index) => (
          <li key={index}>{text}</li>
        ))}
      </ul>
    </div>
  );
}

import type { VNode } from 'preact';
import type { WritePage } from '../../../journal/write-history.js';
import type { WriteRow, WriteStatus } from '../../../journal/write-row.js';
import { Fields, Time, Timeline } from '../../components/data.js';
import { Badge, Loaded, ServerText, type Tone } from '../../components/feedback.js';
import { WriteSentence } from '../../components/write-summary.js';
import { formatPerson } from '../../i18n/format.js';
import { messages } from '../../i18n/index.js';
import { formatLink } from '../../router.js';
import { useJson } from '../../use-resource.js';

export const WRITE_TONES: Record<WriteStatus, Tone> = {
  planned: 'neutral',
  approved: 'info',
  rejected: 'warn',
  cancelled: 'neutral',
  refused: 'warn',
  applying: 'info',
  paused: 'warn',
  applied: 'good',
  partial: 'warn',
  failed: 'bad',
  unknown: 'bad',
};

export function WriteEntry({ write, isOpen }: { write: WriteRow; isOpen?: boolean }): VNode {
  const { status, by, approved_by, job_id, events } = write;
  const sections = [
    [messages.plans.arguments, write.input],
    [messages.journal.before, write.before],
    [messages.journal.after, write.after],
  ] as const;
  const timeline = events.map((event) => ({
    at: event.at,
    content: (
      <>
        {messages.writeStatuses[event.status]} · {formatPerson(event.by)}{' '}
        {event.note && <ServerText>{event.note}</ServerText>}
      </>
    ),
  }));
  return (
    <details class="write" open={isOpen}>
      <summary>
        <WriteSentence write={write} />
        <Badge tone={WRITE_TONES[status]}>{messages.writeStatuses[status]}</Badge>
        <span class="muted">
          <Time value={write.at} /> · {formatPerson(by)}
          {approved_by && ` · ${messages.plans.approvedBy(formatPerson(approved_by))}`}
        </span>
      </summary>
      <div class="stack">
        <Timeline events={timeline} />
        {sections.map(
          ([title, value]) =>
            value !== undefined && (
              <div key={title}>
                <p class="caption">{title}</p>
                <Fields value={value} />
              </div>
            ),
        )}
        <p class="muted">
          <code>
            {write.tool} · {write.id}
          </code>
        </p>
        {job_id && <a href={formatLink(`jobs/${job_id}`)}>{messages.journal.job}</a>}
      </div>
    </details>
  );
}

/** The journal's row for one plan. */
export function PlanHistory({ planId }: { planId: string }): VNode {
  const page = useJson<WritePage>(`v1/console/writes?plan_id=${planId}`);
  return (
    <Loaded resource={page}>
      {({ writes: [write] }) =>
        write && (
          <div class="card writes">
            <WriteEntry write={write} isOpen />
          </div>
        )
      }
    </Loaded>
  );
}

import type { VNode } from 'preact';
import type { JournalSubject } from '../../../store/journal-records.js';
import type { PlanHeadline } from '../../api/write-headline.js';
import { formatPerson } from '../i18n/format.js';
import { findLabel, messages } from '../i18n/index.js';
import { describeAction, describeTotals } from '../i18n/sentences.js';
import { Time } from './data.js';
import { Badge } from './feedback.js';

type NamedSubject = JournalSubject & { name?: string };

/** `bdi` keeps a right-to-left name from reordering the sentence around it. */
export function SubjectName({ subject: { type, id, name } }: { subject: NamedSubject }): VNode {
  const hasName = name && name !== String(id);
  return (
    <span class="subject">
      {findLabel(messages.subjects, type) ?? type}{' '}
      {hasName && (
        <>
          <bdi>{name}</bdi>{' '}
        </>
      )}
      <span class="id" title={String(id)}>
        #{hasName ? String(id).replace(/^([\da-f]{8})-[\da-f-]{27}$/, '$1') : id}
      </span>
    </span>
  );
}

export function SubjectList({ subjects, total }: { subjects: NamedSubject[]; total: number }): VNode {
  return (
    <>
      {subjects.map((subject, index) => (
        <>
          {index > 0 && ', '}
          <SubjectName subject={subject} />
        </>
      ))}
      {total > subjects.length && ` ${messages.common.andMore(total - subjects.length)}`}
    </>
  );
}

type SentenceProps = Pick<PlanHeadline, 'tool' | 'action' | 'undoes' | 'subject_count' | 'job_steps'> & {
  subjects: NamedSubject[];
};

/** What happens, and to whom. */
export function WriteSentence({ write }: { write: SentenceProps }): VNode {
  const { subjects, subject_count, job_steps } = write;
  const steps = (job_steps ?? [])
    .filter(({ included }) => included > 0)
    .map(({ tool, included }) => `${describeAction({ tool })} × ${included}`);
  return (
    <span class="sentence">
      <strong>{describeAction(write)}</strong>
      {steps.length + subjects.length > 0 && ': '}
      {steps.length > 0 ? steps.join(', ') : <SubjectList subjects={subjects} total={subject_count} />}
    </span>
  );
}

export function EffectBadges({ effects }: Pick<PlanHeadline, 'effects'>): VNode {
  return (
    <span class="badges">
      {describeTotals(effects).map(({ text, tone }) => (
        <Badge key={text} tone={tone}>
          {text}
        </Badge>
      ))}
    </span>
  );
}

export function HeadlineLink({
  headline,
  href,
  isCurrent,
  isStale,
}: {
  headline: PlanHeadline;
  href: string;
  isCurrent?: boolean;
  isStale?: boolean;
}): VNode {
  const approver = headline.approval?.by;
  return (
    <a class="card row" href={href} aria-current={isCurrent ? 'true' : undefined}>
      <WriteSentence write={headline} />
      <EffectBadges effects={headline.effects} />
      {isStale && (
        <span>
          <Badge tone="bad">{messages.plans.stale}</Badge>
        </span>
      )}
      {approver && (
        <span>
          <Badge tone="good">{messages.plans.approvedBy(formatPerson(approver))}</Badge>
        </span>
      )}
      <span class="muted">
        {formatPerson(headline.by)} · <Time value={headline.at} />
      </span>
    </a>
  );
}

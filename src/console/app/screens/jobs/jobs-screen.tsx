import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { JobStatus } from '../../../../jobs/job.js';
import type { Page } from '../../../../upstream/page.js';
import type { JobHeadline } from '../../../api/jobs.controller.js';
import { appendQuery } from '../../api.js';
import { PAGE_SIZE, Pager } from '../../components/controls.js';
import { Card, Time } from '../../components/data.js';
import { Badge, Empty, Loaded, Notice, ServerText, type Tone } from '../../components/feedback.js';
import { SubjectList } from '../../components/write-summary.js';
import { formatNumber, formatPerson } from '../../i18n/format.js';
import { messages } from '../../i18n/index.js';
import { describeAction } from '../../i18n/sentences.js';
import { formatLink, type Route } from '../../router.js';
import { useSession } from '../../session.js';
import { useJson } from '../../use-resource.js';
import { JobControls } from './job-controls.js';
import { JobItems } from './job-items.js';
import { SequenceState } from './sequence-state.js';

const JOB_TONES: Record<JobStatus, Tone> = {
  assessing: 'neutral',
  planned: 'neutral',
  queued: 'info',
  running: 'info',
  paused: 'warn',
  completed: 'good',
  completed_with_errors: 'warn',
  failed: 'bad',
  cancelled: 'neutral',
};

export function JobsScreen({ route: { id } }: { route: Route }): VNode {
  return id ? <JobDetail key={id} jobId={id} /> : <JobList />;
}

function JobList(): VNode {
  const [offset, setOffset] = useState(0);
  const jobs = useJson<Page<JobHeadline>>(appendQuery('v1/console/jobs', { offset, limit: PAGE_SIZE }));
  return (
    <Loaded resource={jobs}>
      {({ rows, total }) => (
        <>
          {total === 0 && <Empty>{messages.jobs.none}</Empty>}
          {rows.map((job) => (
            <a key={job.job_id} class="card row" href={formatLink(`jobs/${job.job_id}`)}>
              <JobSummary job={job} />
            </a>
          ))}
          <Pager offset={offset} total={total} onChange={setOffset} />
        </>
      )}
    </Loaded>
  );
}

function JobDetail({ jobId }: { jobId: string }): VNode {
  const { rights } = useSession();
  const resource = useJson<JobHeadline>(`v1/console/jobs/${jobId}`);
  return (
    <>
      <a href={formatLink('jobs')}>← {messages.jobs.list}</a>
      <Loaded resource={resource}>
        {(job) => (
          <>
            <Card>
              <JobSummary job={job} />
              {job.reason && (
                <Notice tone="warn">
                  <ServerText>{job.reason.message}</ServerText>
                </Notice>
              )}
              {job.sequence && <SequenceState sequence={job.sequence} />}
              {rights.controlJobs && <JobControls job={job} />}
            </Card>
            <JobItems job={job} />
          </>
        )}
      </Loaded>
    </>
  );
}

function JobSummary({ job }: { job: JobHeadline }): VNode {
  const { status, counts, total, seconds_left, approved_by } = job;
  const processedCount = total - (counts.pending ?? 0) - (counts.running ?? 0);
  const progress = messages.jobs.progress(formatNumber(processedCount), formatNumber(total));
  return (
    <>
      <span class="heading">
        <span>
          <strong>{describeAction(job)}</strong>:{' '}
          {job.sequence ? (
            <SubjectList subjects={job.subjects} total={job.subjects.length} />
          ) : (
            job.steps.map((tool) => describeAction({ tool })).join(', ')
          )}
        </span>
        <Badge tone={JOB_TONES[status]}>{messages.jobStatuses[status]}</Badge>
      </span>
      <progress value={processedCount} max={total} aria-label={progress} />
      <span class="badges">
        {progress}
        {seconds_left !== null && ` · ${messages.jobs.minutesLeft(Math.ceil(seconds_left / 60))}`}
        {(['failed', 'unknown', 'partial'] as const).map(
          (itemStatus) =>
            Boolean(counts[itemStatus]) && (
              <Badge key={itemStatus} tone="bad">
                {messages.itemStatuses[itemStatus]}: {formatNumber(counts[itemStatus])}
              </Badge>
            ),
        )}
      </span>
      <span class="muted">
        <Time value={job.created_at} /> · {formatPerson(job.by)}
        {approved_by && ` · ${messages.plans.approvedBy(formatPerson(approved_by))}`}
      </span>
    </>
  );
}

import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { ItemView, JobView } from '../../../../jobs/job-views.js';
import type { ItemStatus } from '../../../../jobs/job.js';
import type { Page } from '../../../../upstream/page.js';
import { appendQuery } from '../../api.js';
import { PAGE_SIZE, Pager, Tabs } from '../../components/controls.js';
import { Card } from '../../components/data.js';
import { Empty, Loaded, ServerText } from '../../components/feedback.js';
import { SubjectList } from '../../components/write-summary.js';
import { formatNumber } from '../../i18n/format.js';
import { messages } from '../../i18n/index.js';
import { describeAction } from '../../i18n/sentences.js';
import { formatLink } from '../../router.js';
import { useSession } from '../../session.js';
import { useJson } from '../../use-resource.js';

/** What needs attention comes first. */
const STATUS_ORDER: ItemStatus[] = [
  'failed',
  'unknown',
  'partial',
  'applied',
  'pending',
  'running',
  'skipped',
  'left_out',
];

export function JobItems({ job: { job_id, counts, sequence } }: { job: JobView }): VNode {
  const { rights } = useSession();
  const [selection, setSelection] = useState<{ status?: ItemStatus; offset: number }>({ offset: 0 });
  const statuses = STATUS_ORDER.filter((status) => counts[status] || status === selection.status);
  const { status = statuses[0] ?? 'pending', offset } = selection;
  const items = useJson<Page<ItemView>>(
    appendQuery(`v1/console/jobs/${job_id}/items`, { status, offset, limit: PAGE_SIZE }),
  );
  return (
    <Card title={messages.jobs.items}>
      <Tabs
        options={statuses.map((each) => [
          each,
          `${messages.itemStatuses[each]} · ${formatNumber(counts[each] ?? 0)}`,
        ])}
        value={status}
        onChange={(status) => setSelection({ status, offset: 0 })}
      />
      <Loaded resource={items}>
        {({ rows, total }) => (
          <>
            {total === 0 && <Empty>{messages.common.nothingFound}</Empty>}
            <ul class="rows">
              {rows.map((item, index) => (
                <li key={index}>
                  <span class="heading">
                    <span>
                      {item.tool ? describeAction(item) : messages.jobs.internalStep}
                      {!sequence && ': '}
                      <MemberIds item={item} />
                    </span>
                    {item.plan_id && rights.approve && (
                      <a href={formatLink(`journal/${item.plan_id}`)}>{messages.jobs.openWrite}</a>
                    )}
                  </span>
                  <ServerText>{[item.reason, item.detail].filter(Boolean).join(' · ')}</ServerText>
                </li>
              ))}
            </ul>
            <Pager offset={offset} total={total} onChange={(offset) => setSelection({ status, offset })} />
          </>
        )}
      </Loaded>
    </Card>
  );
}

export function MemberIds({ item }: { item: ItemView }): VNode {
  const subjects = [
    { system: 'shm', type: 'client', id: item.shm_user_id },
    { system: 'shm', type: 'service', id: item.user_service_id },
    { system: 'remna', type: 'account', id: item.remna_user_id },
  ].flatMap(({ id, ...subject }) => (id === null ? [] : { ...subject, id }));
  return <SubjectList subjects={subjects} total={subjects.length} />;
}

import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { ItemDetails } from '../../../../jobs/job-views.js';
import type { Listing } from '../../../../toolkit/listing.js';
import { appendQuery } from '../../api.js';
import { PAGE_SIZE, Pager, Tabs } from '../../components/controls.js';
import { Card } from '../../components/data.js';
import { Empty, Loaded, ServerText } from '../../components/feedback.js';
import { EffectBadges, SubjectList } from '../../components/write-summary.js';
import { messages } from '../../i18n/index.js';
import { describeAction } from '../../i18n/sentences.js';
import { POLL_INTERVAL_MS, useJson } from '../../use-resource.js';
import { MemberIds } from '../jobs/job-items.js';

export function PlanMembers({ planId }: { planId: string }): VNode {
  const [query, setQuery] = useState({ status: 'pending', search: '', offset: 0 });
  const path = appendQuery(`v1/approvals/${planId}/members`, { ...query, limit: PAGE_SIZE });
  const members = useJson<Listing<ItemDetails>>(path, POLL_INTERVAL_MS.never);
  const submitSearch = (event: Event): void => {
    event.preventDefault();
    const search = new FormData(event.currentTarget as HTMLFormElement).get('search') as string;
    // Among those left out too, so that nobody seems to be missing from the job.
    setQuery({ status: '', search: search.trim(), offset: 0 });
  };
  const tabs: [string, string][] = [
    ['pending', messages.plans.included],
    ['left_out', messages.itemStatuses.left_out],
    ['', messages.common.all],
  ];
  return (
    <Card title={messages.plans.members}>
      <form class="search" role="search" onSubmit={submitSearch}>
        <input
          name="search"
          type="search"
          maxLength={200}
          aria-label={messages.plans.memberSearch}
          placeholder={messages.plans.memberSearch}
        />
        <button>{messages.common.search}</button>
      </form>
      <Tabs
        options={tabs}
        value={query.status}
        onChange={(status) => setQuery({ ...query, status, offset: 0 })}
      />
      <Loaded resource={members}>
        {({ data, items }) => (
          <>
            {data.length === 0 ? (
              <Empty>{messages.common.nothingFound}</Empty>
            ) : (
              <ul class="rows members">
                {data.map((member, index) => (
                  <Member key={index} member={member} />
                ))}
              </ul>
            )}
            <Pager
              offset={query.offset}
              total={items}
              onChange={(offset) => setQuery({ ...query, offset })}
            />
          </>
        )}
      </Loaded>
    </Card>
  );
}

function Member({ member }: { member: ItemDetails }): VNode {
  const { status, subject_details: subjects, effect_totals, changes, reason, detail } = member;
  return (
    <li>
      <span>
        <strong>{status === 'left_out' ? messages.itemStatuses.left_out : describeAction(member)}</strong>:{' '}
        {subjects.length > 0 ? (
          <SubjectList subjects={subjects} total={subjects.length} />
        ) : (
          <MemberIds item={member} />
        )}
      </span>
      <EffectBadges effects={effect_totals} />
      <ServerText>{[reason, detail].filter(Boolean).join(' · ')}</ServerText>
      {changes.length > 0 && <code class="muted">{changes.join('\n')}</code>}
    </li>
  );
}

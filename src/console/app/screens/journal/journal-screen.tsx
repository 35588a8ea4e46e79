import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { WriteHeadline } from '../../../api/write-headline.js';
import type { WritePage } from '../../../journal/write-history.js';
import { appendQuery, getJson } from '../../api.js';
import { Button } from '../../components/controls.js';
import { ActionError, Empty, Loaded } from '../../components/feedback.js';
import { HeadlineLink } from '../../components/write-summary.js';
import { formatTime } from '../../i18n/format.js';
import { messages } from '../../i18n/index.js';
import { formatLink, type Route } from '../../router.js';
import { useAction } from '../../use-action.js';
import { POLL_INTERVAL_MS, useJson } from '../../use-resource.js';
import { JournalFilters, toWriteQuery } from './journal-filters.js';
import { Settlement } from './settlement.js';
import { PlanHistory, WriteEntry } from './write-entry.js';

export function JournalScreen({ route: { id, query } }: { route: Route }): VNode {
  const attempts = useJson<WriteHeadline[]>('v1/console/attempts');
  if (id) {
    const attempt = attempts.data?.find(({ plan_id }) => plan_id === id);
    return (
      <>
        <a href={formatLink('journal')}>← {messages.screens.journal}</a>
        {attempt && <Settlement key={id} attempt={attempt} />}
        <PlanHistory planId={id} />
      </>
    );
  }
  const filters = toWriteQuery(query);
  return (
    <>
      <Loaded resource={attempts}>
        {(headlines) =>
          headlines.length > 0 && (
            <section class="stack">
              <h2>{messages.attempts.title}</h2>
              <p class="muted">{messages.attempts.explanation}</p>
              {headlines.map((headline) => (
                <HeadlineLink
                  key={headline.plan_id}
                  headline={headline}
                  href={formatLink(`journal/${headline.plan_id}`)}
                />
              ))}
            </section>
          )
        }
      </Loaded>
      <JournalFilters query={query} />
      <WriteList key={JSON.stringify(filters)} filters={filters} />
    </>
  );
}

function WriteList({ filters }: { filters: Record<string, string | undefined> }): VNode {
  const getPath = (cursor?: string): string => appendQuery('v1/console/writes', { ...filters, cursor });
  const isScan = Boolean(filters.person ?? filters.status);
  const firstPage = useJson<WritePage>(getPath(), POLL_INTERVAL_MS[isScan ? 'slow' : 'fast']);
  // Once older pages are shown the list stops moving, since new writes would open a gap after the first page.
  const [keptPages, setKeptPages] = useState<WritePage[]>([]);
  const action = useAction({ refreshes: false });
  return (
    <Loaded resource={firstPage}>
      {(page) => {
        const pages = keptPages.length > 0 ? keptPages : [page];
        const writes = [
          ...new Map(pages.flatMap(({ writes }) => writes).map((write) => [write.id, write])).values(),
        ];
        const next = pages.at(-1)?.next;
        const loadOlder = async (): Promise<void> =>
          setKeptPages([...pages, await getJson<WritePage>(getPath(next?.cursor))]);
        return (
          <>
            {writes.length > 0 && (
              <div class="card writes">
                {writes.map((write) => (
                  <WriteEntry key={write.id} write={write} />
                ))}
              </div>
            )}
            {writes.length === 0 && !next && <Empty>{messages.common.nothingFound}</Empty>}
            <ActionError action={action} />
            {next && (
              <div class="pager">
                <span>{messages.journal.searchedUntil(formatTime(next.searched_until))}</span>
                <Button disabled={action.isRunning} onPress={() => action.run(loadOlder)}>
                  {messages.journal.older}
                </Button>
              </div>
            )}
          </>
        );
      }}
    </Loaded>
  );
}

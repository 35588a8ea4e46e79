import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { IncidentView } from '../../../../features/monitoring/incidents/incident.schema.js';
import type { Listing } from '../../../../toolkit/listing.js';
import { callTool } from '../../api.js';
import { Pager, Tabs } from '../../components/controls.js';
import { Empty, Loaded, ToolWarnings } from '../../components/feedback.js';
import { formatTime } from '../../i18n/format.js';
import { messages } from '../../i18n/index.js';
import { POLL_INTERVAL_MS, useResource } from '../../use-resource.js';
import { IncidentCard } from './incident-card.js';

interface IncidentList {
  last_checked_at: string | null;
  incidents: Listing<IncidentView>;
}

export function IncidentsScreen(): VNode {
  const labels = messages.incidents;
  const [query, setQuery] = useState({ state: 'open', offset: 0 });
  const list = useResource(
    JSON.stringify(query),
    () => callTool<IncidentList>('incident_list', query),
    POLL_INTERVAL_MS.slow,
  );
  return (
    <>
      <div class="heading">
        <Tabs
          options={[
            ['open', labels.open],
            ['resolved', labels.resolved],
          ]}
          value={query.state}
          onChange={(state) => setQuery({ state, offset: 0 })}
        />
        {list.data?.last_checked_at && (
          <span class="muted">{labels.lastCheck(formatTime(list.data.last_checked_at))}</span>
        )}
      </div>
      <Loaded resource={list}>
        {({ incidents: { data, items, limit }, ...notes }) => (
          <>
            <ToolWarnings result={notes} />
            {items === 0 && <Empty>{labels.none}</Empty>}
            {data.map((incident) => (
              <IncidentCard key={incident.incident_id} incident={incident} />
            ))}
            <Pager
              offset={query.offset}
              total={items}
              pageSize={limit}
              onChange={(offset) => setQuery({ ...query, offset })}
            />
          </>
        )}
      </Loaded>
    </>
  );
}

import type { VNode } from 'preact';
import { useEffect, useRef } from 'preact/hooks';
import type { Rights } from '../api/console-rights.js';
import type { Overview } from '../api/overview.service.js';
import { sendRequest } from './api.js';
import { ActionError, Notice } from './components/feedback.js';
import { Icon } from './components/icon.js';
import { formatPerson, formatTime } from './i18n/format.js';
import { messages } from './i18n/index.js';
import { formatLink, type Route, useRoute } from './router.js';
import { ApprovalsScreen } from './screens/approvals/approvals-screen.js';
import { IncidentsScreen } from './screens/incidents/incidents-screen.js';
import { JobsScreen } from './screens/jobs/jobs-screen.js';
import { JournalScreen } from './screens/journal/journal-screen.js';
import { OverviewScreen } from './screens/overview/overview-screen.js';
import { ReportsScreen } from './screens/reports/reports-screen.js';
import { useSession } from './session.js';
import { useAction } from './use-action.js';
import { type Resource, useJson } from './use-resource.js';

interface Screen {
  name: keyof typeof messages.screens;
  View: (props: { route: Route; overview: Resource<Overview> }) => VNode;
  right?: keyof Rights;
  count?: keyof Overview['counts'];
}

const SCREENS: [Screen, ...Screen[]] = [
  { name: 'overview', View: OverviewScreen },
  { name: 'approvals', View: ApprovalsScreen, right: 'approve', count: 'plans' },
  { name: 'jobs', View: JobsScreen, right: 'jobs', count: 'pausedJobs' },
  { name: 'incidents', View: IncidentsScreen, right: 'incidents', count: 'incidents' },
  { name: 'journal', View: JournalScreen, right: 'approve', count: 'attempts' },
  { name: 'reports', View: ReportsScreen, right: 'reports' },
];

export function Shell(): VNode {
  const { caller, rights } = useSession();
  const route = useRoute();
  const overview = useJson<Overview>('v1/console/overview');
  const signOut = useAction();
  const main = useRef<HTMLElement>(null);
  const screen = SCREENS.find(({ name }) => name === route.screen) ?? SCREENS[0];
  const isAllowed = ({ right }: Screen): boolean => !right || rights[right];
  const waitingCount = overview.data?.counts.plans;

  useEffect(() => {
    document.title = `${waitingCount ? `(${waitingCount}) ` : ''}${messages.screens[screen.name]} · hq-mcp`;
  }, [screen, waitingCount]);
  useEffect(() => {
    main.current?.focus({ preventScroll: true });
    scrollTo(0, 0);
  }, [screen, route.id]);

  return (
    <div class="shell">
      <header>
        <span class="brand">
          <img src="console/icon.svg" alt="" />
          hq-mcp
        </span>
        <nav>
          {SCREENS.filter(isAllowed).map(({ name, count }) => (
            <a key={name} href={formatLink(name)} aria-current={name === screen.name ? 'page' : undefined}>
              <Icon name={name} />
              <span class="label">{messages.screens[name]}</span>
              {count && overview.data?.counts[count] ? (
                <span class="count">{overview.data.counts[count]}</span>
              ) : null}
            </a>
          ))}
        </nav>
        <div class="account">
          <span title={caller}>{formatPerson(caller)}</span>
          <button class="link" onClick={() => signOut.run(() => sendRequest('DELETE', 'v1/console/session'))}>
            {messages.signIn.signOut}
          </button>
        </div>
      </header>
      <main ref={main} tabIndex={-1}>
        <h1>{messages.screens[screen.name]}</h1>
        {overview.error?.code === 'unreachable' && overview.loadedAt && (
          <Notice tone="bad" isSticky>
            {messages.common.offline(formatTime(overview.loadedAt))}
          </Notice>
        )}
        <ActionError action={signOut} />
        {isAllowed(screen) ? (
          <screen.View route={route} overview={overview} />
        ) : (
          <Notice tone="warn">{messages.common.forbidden}</Notice>
        )}
      </main>
    </div>
  );
}

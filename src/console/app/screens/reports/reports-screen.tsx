import type { VNode } from 'preact';
import type { BusinessReport } from '../../../../features/reports/business/business-report.schema.js';
import { callTool } from '../../api.js';
import { Loaded, ToolWarnings } from '../../components/feedback.js';
import { formatNumber, formatPercent, formatTime } from '../../i18n/format.js';
import { messages } from '../../i18n/index.js';
import { createFilterHandler, type Route } from '../../router.js';
import { useSession } from '../../session.js';
import { POLL_INTERVAL_MS, useResource } from '../../use-resource.js';
import { Downloads } from './downloads.js';
import { CohortChart, MonthlyCharts } from './report-charts.js';

export function ReportsScreen({
  route: {
    query: { month },
  },
}: {
  route: Route;
}): VNode {
  const labels = messages.reports;
  const { rights } = useSession();
  const input = { month, sections: ['monthly', 'cohorts'] };
  const resource = useResource(
    month ?? '',
    () => callTool<BusinessReport>('business_report', input),
    POLL_INTERVAL_MS.never,
  );
  return (
    <>
      <form key={month} class="search" onSubmit={createFilterHandler('reports')}>
        <label>
          {labels.month}
          <input name="month" type="month" placeholder="2026-12" defaultValue={month} />
        </label>
        <button>{labels.show}</button>
      </form>
      <Loaded resource={resource}>
        {(report) => (
          <>
            <p class="muted">
              {labels.period(report.period.current.from.slice(0, 10), report.period.current.to.slice(0, 10))}.{' '}
              {report.as_of && messages.common.dataAsOf(formatTime(report.as_of))}
            </p>
            <ToolWarnings result={report} />
            <KeyFigures report={report} />
            {report.monthly && <MonthlyCharts figures={report.monthly} />}
            {report.cohorts && <CohortChart cohorts={report.cohorts} />}
            {rights.exports && <Downloads period={report.period.current} />}
          </>
        )}
      </Loaded>
    </>
  );
}

function KeyFigures({ report: { revenue, mrr } }: { report: BusinessReport }): VNode {
  const labels = messages.reports;
  const figures: [string, (period: 'current' | 'previous') => string][] = [
    [labels.revenue, (period) => formatNumber(revenue?.[period].total)],
    [labels.mrr, (period) => formatNumber(mrr?.[period].end)],
    [labels.payers, (period) => formatNumber(mrr?.[period].paying_clients.end)],
    [labels.churn, (period) => formatPercent(mrr?.[period].churn_percent)],
  ];
  return (
    <div class="tiles">
      {figures.map(([label, formatFigure]) => (
        <div key={label} class="card tile">
          <span>{label}</span>
          <strong>{formatFigure('current')}</strong>
          <span class="muted">{labels.previous(formatFigure('previous'))}</span>
        </div>
      ))}
    </div>
  );
}

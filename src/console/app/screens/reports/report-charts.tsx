import type { VNode } from 'preact';
import type { Cohort, MonthFigures } from '../../../../features/reports/business/business-report.schema.js';
import { MonthlyChart } from '../../components/charts.js';
import { Card, Table } from '../../components/data.js';
import { formatMonth, formatNumber, formatPercent } from '../../i18n/format.js';
import { messages } from '../../i18n/index.js';

export function MonthlyCharts({ figures }: { figures: MonthFigures[] }): VNode {
  const labels = messages.reports;
  const months = figures.map(({ month }) => month);
  const series = [
    { label: labels.revenue, values: figures.map(({ revenue }) => revenue), hasBars: true },
    { label: labels.mrr, values: figures.map(({ mrr }) => mrr.end) },
    { label: labels.payers, values: figures.map(({ mrr }) => mrr.paying_clients.end) },
    { label: `${labels.churn}, %`, values: figures.map(({ mrr }) => mrr.churn_percent), hasBars: true },
  ];
  return (
    <>
      <div class="charts">
        {series.map((each) => (
          <Card key={each.label} title={each.label}>
            <MonthlyChart {...each} months={months} />
          </Card>
        ))}
      </div>
      <details class="card">
        <summary>{labels.table}</summary>
        <Table label={labels.table} columns={[labels.month, ...series.map(({ label }) => label)]}>
          {months.map((month, index) => (
            <tr key={month}>
              <th scope="row">{formatMonth(month)}</th>
              {series.map(({ label, values }) => (
                <td key={label}>{values[index] === null ? '—' : formatNumber(values[index])}</td>
              ))}
            </tr>
          ))}
        </Table>
      </details>
    </>
  );
}

/** A heat map, as a table. */
export function CohortChart({ cohorts }: { cohorts: Cohort[] }): VNode {
  const labels = messages.reports;
  const rows = cohorts.filter(({ clients }) => clients > 0);
  const monthCount = Math.max(0, ...rows.map(({ retained }) => retained.length));
  const ages = Array.from({ length: monthCount }, (_, age) => `+${age}`);
  return (
    <Card title={labels.cohorts}>
      <Table label={labels.cohorts} columns={[labels.month, labels.clients, ...ages]}>
        {rows.map(({ month, clients, retained_percent }) => (
          <tr key={month}>
            <th scope="row">{formatMonth(month)}</th>
            <td>{formatNumber(clients)}</td>
            {retained_percent.map((percent, age) => (
              <td key={age} class="heat" style={{ '--share': `${percent ?? 0}%` }}>
                {formatPercent(percent)}
              </td>
            ))}
          </tr>
        ))}
      </Table>
    </Card>
  );
}

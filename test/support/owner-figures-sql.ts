// The figures of business_report, computed in SHM's own MySQL from the definitions in docs/reports.md.
// It imports nothing from the product. Times are SHM's local `YYYY-MM-DD hh:mm:ss`, and both ends are included.

type Query = (sql: string) => Promise<any[]>;

const IS_MANUAL = `lower(trim(coalesce(p.pay_system_id, ''))) IN ('', 'manual')`;
const REFUND_MARKER = `json_unquote(json_extract(p.comment, '$.hq_refund'))`;
const IS_SERVICE_REFUND = `(${IS_MANUAL} AND ${REFUND_MARKER} IS NOT NULL)`;
const REVENUE = `CASE WHEN ${IS_SERVICE_REFUND} THEN -p.money WHEN ${IS_MANUAL} THEN 0 ELSE p.money END`;
const PAYER = `CASE WHEN NOT ${IS_MANUAL} AND p.money > 0 THEN p.user_id END`;
const PERIOD_DAYS = `(floor(t.period) * 30 + floor(t.period * 100) % 100 + (t.period * 10000) % 100 / 24)`;

const CHARGES = `charges AS (
  SELECT w.withdraw_id, w.user_id, w.user_service_id, w.service_id, w.withdraw_date AS starts, w.cost = 0 AS free,
    w.total > 0 OR w.bonus > 0 AS paid,
    CASE WHEN s.status = 'REMOVED' AND (s.withdraw_id = w.withdraw_id OR s.expire <= w.end_date)
      THEN least(w.end_date, coalesce(s.expire, w.end_date)) - INTERVAL 1 SECOND
      ELSE least(w.end_date, coalesce(s.expire, w.end_date)) END AS ends,
    coalesce(s.status = 'ACTIVE' AND s.auto_bill AND s.withdraw_id = w.withdraw_id AND s.expire <= w.end_date, 0) AS unbilled,
    min(w.withdraw_date) OVER (PARTITION BY w.user_service_id ORDER BY w.withdraw_id DESC
      ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING) AS next_starts,
    coalesce(round(round(w.cost * greatest(CAST(w.qnt AS DECIMAL(12, 4)), 1) * (100 - w.discount) / 100, 2) * 30 / nullif(${PERIOD_DAYS}, 0), 2), 0) AS monthly
  FROM withdraw_history w JOIN services t ON t.service_id = w.service_id
  LEFT JOIN user_services s ON s.user_service_id = w.user_service_id
  WHERE w.withdraw_date IS NOT NULL AND w.end_date IS NOT NULL AND w.user_service_id IS NOT NULL)`;

const isRunning = (time: string) => `(starts <= ${time} AND (next_starts IS NULL OR next_starts > ${time})
  AND (ends >= ${time} OR unbilled OR coalesce(next_starts <= ends + INTERVAL 1 HOUR, 0)))`;
const sumMrr = (time: string) => `sum(if(${isRunning(time)}, monthly, 0))`;

function toNumbers(row: object): any {
  return Object.fromEntries(Object.entries(row).map(([key, value]) => [key, Number(value ?? 0)]));
}

/** `now` limits a period that has not ended. The result is a subset of the report's `current` figures. */
export async function computeOwnerFigures(query: Query, from: string, to: string, now: string) {
  const selectRows = async (sql: string) => (await query(sql)).map(toNumbers);
  const selectRow = async (sql: string) => (await selectRows(sql))[0];
  const isInPeriod = (column: string) => `${column} BETWEEN '${from}' AND '${to}'`;
  const opening = `(TIMESTAMP '${from}' - INTERVAL 1 SECOND)`;
  const closing = `TIMESTAMP '${to < now ? to : now}'`;
  const monthAgo = `(${closing} + INTERVAL 1 SECOND - INTERVAL 1 MONTH - INTERVAL 1 SECOND)`;
  const cutoff = `least(TIMESTAMP '${to}', TIMESTAMP '${now}' - INTERVAL 1 HOUR)`;

  const { corrections, ...revenue } = await selectRow(`
    SELECT sum(${REVENUE}) AS total, count(${PAYER}) AS payments, count(DISTINCT ${PAYER}) AS payers,
      sum(if(${IS_SERVICE_REFUND} OR p.money < 0, ${REVENUE}, 0)) AS refunds,
      sum(if(${IS_SERVICE_REFUND}, -p.money, 0)) AS refunds_to_balance,
      sum(if(${IS_MANUAL} AND NOT ${IS_SERVICE_REFUND}, p.money, 0)) AS corrections
    FROM pays_history p WHERE ${isInPeriod('p.date')}`);
  const { a, b, joined, returned, left_count, new_clients, renewed, lapsed, ...mrr } = await selectRow(`
    WITH ${CHARGES}, clients AS (
      SELECT ${sumMrr(opening)} AS a, ${sumMrr(closing)} AS b, ${sumMrr(monthAgo)} AS m,
        max(monthly > 0 AND starts <= ${opening}) AS had_mrr, max(paid AND starts < '${from}') AS paid_before,
        max(paid AND ${isInPeriod('starts')}) AS paid_now,
        max(NOT free AND ends BETWEEN '${from}' AND ${cutoff})
          AND NOT max(NOT free AND starts <= ${cutoff} + INTERVAL 1 HOUR AND ends > ${cutoff}) AS lapsed
      FROM charges GROUP BY user_id)
    SELECT sum(a) AS start, sum(b) AS end, sum(if(a = 0 AND NOT had_mrr, b, 0)) AS new,
      sum(if(a = 0 AND had_mrr, b, 0)) AS reactivation, sum(if(a > 0 AND b > a, b - a, 0)) AS expansion,
      sum(if(b > 0 AND b < a, b - a, 0)) AS contraction, sum(if(b = 0, -a, 0)) AS churn,
      round(100 * sum(a > 0 AND b = 0) / sum(a > 0), 1) AS churn_percent, round(sum(b) / sum(b > 0), 2) AS arpu,
      round(sum(b) * sum(m > 0) / (sum(b > 0) * sum(m > 0 AND b = 0)), 2) AS lifetime_value,
      sum(a > 0) AS a, sum(b > 0) AS b, sum(a = 0 AND b > 0 AND NOT had_mrr) AS joined,
      sum(a = 0 AND b > 0 AND had_mrr) AS returned, sum(a > 0 AND b = 0) AS left_count,
      sum(paid_now AND NOT paid_before) AS new_clients, sum(paid_now AND paid_before) AS renewed, sum(lapsed) AS lapsed
    FROM clients`);
  const trials = await selectRow(`
    WITH ${CHARGES}, ranked AS (
      SELECT charges.*, min(starts) OVER client AS first_starts, min(if(paid, starts, NULL)) OVER client AS first_paid
      FROM charges WINDOW client AS (PARTITION BY user_id)),
    trials AS (
      SELECT min(starts) AS starts, min(ends) AS ends, min(first_paid) AS first_paid
      FROM ranked WHERE starts = first_starts GROUP BY user_id HAVING min(free))
    SELECT sum(${isInPeriod('starts')}) AS started, sum(ends BETWEEN '${from}' AND ${closing}) AS ended,
      sum(ends BETWEEN '${from}' AND ${closing} AND first_paid <= ends + INTERVAL 7 DAY) AS converted FROM trials`);
  const running = await selectRows(`
    WITH ${CHARGES} SELECT service_id, count(*) AS services, sum(monthly) AS mrr FROM charges
    WHERE ${isRunning(closing)} GROUP BY service_id`);
  const charged = await selectRows(`
    SELECT service_id, sum(amount) AS amount FROM (
      SELECT service_id, total AS amount FROM withdraw_history WHERE ${isInPeriod('withdraw_date')}
      UNION ALL SELECT w.service_id, -p.money FROM pays_history p
      LEFT JOIN withdraw_history w ON w.withdraw_id = substring_index(${REFUND_MARKER}, ':', -1)
      WHERE ${IS_SERVICE_REFUND} AND ${isInPeriod('p.date')}) entries GROUP BY service_id`);
  const referrers = await selectRows(`
    SELECT coalesce(u.partner_id, 0) AS partner_id, sum(${REVENUE}) AS current, count(DISTINCT ${PAYER}) AS payers
    FROM pays_history p LEFT JOIN users u ON u.user_id = p.user_id WHERE ${isInPeriod('p.date')} GROUP BY 1`);
  const paying_clients = { start: a, end: b, new: joined, reactivated: returned, churned: left_count };
  return {
    revenue: { ...revenue, corrections: { total: corrections } },
    mrr: { ...mrr, paying_clients },
    clients: { new: new_clients, renewed, lapsed },
    trials,
    running,
    charged,
    referrers,
  };
}

/** By `YYYY-MM` of the first paid charge: the cohort's size, and how many have MRR at `time`. */
export async function computeCohorts(query: Query, time: string) {
  const rows = await query(`
    WITH ${CHARGES}, clients AS (
      SELECT date_format(min(if(paid, starts, NULL)), '%Y-%m') AS month, ${sumMrr(`TIMESTAMP '${time}'`)} AS mrr
      FROM charges GROUP BY user_id)
    SELECT month, count(*) AS clients, sum(mrr > 0) AS retained FROM clients GROUP BY month`);
  return new Map<string, any>(rows.map(({ month, ...counts }) => [month, toNumbers(counts)]));
}

/** Pairs of a report's figures and MySQL's, which must be equal. `report` has every section from SHM. */
export async function listFigurePairs(query: Query, report: any, now: string): Promise<[string, any, any][]> {
  const toLocal = (iso: string) => iso.slice(0, 19).replace('T', ' ');
  const pairs: [string, any, any][] = [];
  const addPairs = (name: string, actual: any, expected: any) => {
    if (typeof expected !== 'object') return void pairs.push([name, actual ?? 0, expected]);
    for (const key of Object.keys(expected)) addPairs(`${name}.${key}`, actual[key], expected[key]);
  };
  for (const side of ['current', 'previous']) {
    const { from, to } = report.period[side];
    const figures = await computeOwnerFigures(query, toLocal(from), toLocal(to), now);
    for (const name of ['revenue', 'mrr', 'clients', 'trials'])
      addPairs(`${name}.${side}`, report[name][side], figures[name]);
    const serviceCount = figures.running.reduce((count, row) => count + row.services, 0);
    addPairs(`activeServices.${side}`, report.activeServices[side], serviceCount);
    for (const row of report.tariffs.data) {
      const findRow = (rows: any[]) => rows.find(({ service_id }) => service_id === (row.service_id ?? 0));
      const mrr = side === 'current' && { mrr: findRow(figures.running)?.mrr ?? 0 };
      addPairs(`tariffs.${row.service_id}`, row, { [side]: findRow(figures.charged)?.amount ?? 0, ...mrr });
    }
    for (const row of [...report.referrers.data, { shm_user_id: 0, ...report.referrers.no_referrer }]) {
      const { current = 0, payers = 0 } =
        figures.referrers.find((each) => each.partner_id === row.shm_user_id) ?? {};
      addPairs(`referrers.${row.shm_user_id}`, row, {
        [side]: current,
        ...(side === 'current' && { payers }),
      });
    }
    if (side === 'current' && from.slice(0, 7) === to.slice(0, 7))
      addPairs('monthly', report.monthly.at(-1), { revenue: figures.revenue.total, mrr: figures.mrr });
  }
  const end = toLocal(report.period.current.to);
  const cohorts = await computeCohorts(query, end < now ? end : now);
  for (const { month, clients, retained } of report.cohorts)
    addPairs(
      `cohorts.${month}`,
      { clients, retained: retained.at(-1) },
      cohorts.get(month) ?? { clients: 0, retained: 0 },
    );
  return pairs;
}

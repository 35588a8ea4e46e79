import type { Section } from './business-report.schema.js';

export const CONVERSION_WINDOW_DAYS = 7;

const DEFINITIONS = {
  previous:
    "The calendar months before, if the period is whole months; otherwise the same length just before. Both ends are included, and days are SHM's.",
  revenue:
    "Payments through a pay system, less refunds: its negative payments, and billing_refund_service's credits (refunds_to_balance). In SHM's currency. Bonuses are not revenue.",
  corrections: 'Other payments with no pay system or with "manual". Not revenue.',
  mrr: "The renewal price of each running service, after discount, for 30 days. start plus the five movements is end. They compare each client's MRR at the two ends: new and reactivation rise from 0 (first time, or again), churn falls to 0.",
  churn_percent: 'The share of the clients with MRR at the start who have none at the end.',
  arpu: 'MRR at the end, divided by the clients who have any.',
  lifetime_value: "arpu divided by the churn rate of the month up to the period's end. Null without churn.",
  new: 'Clients whose first ever paid charge for a service, in money or bonuses, falls in the period.',
  renewed: 'Clients with a paid charge in the period and another before it, also after a break.',
  lapsed:
    'Clients whose time on a priced tariff ran out in the period and who had none running at its end, allowing an hour for renewal.',
  trials: `A trial is a client's first charge, if its price is 0. Of those that ended in the period, converted ones had a paid charge by ${CONVERSION_WINDOW_DAYS} days after the end; undecided ones still may.`,
  activeServices:
    'current and previous: services with charged time running at the end of that period (or now), even if stopped manually, but not after removal. activeNow: status ACTIVE now, without child services.',
};

const SECTION_DEFINITIONS: Record<Section, string> = {
  monthly: "Whole calendar months up to the period's last, at least 12. The present month counts up to now.",
  cohorts:
    'Clients by the month of their first paid charge. retained[n] have MRR at the end of the nth month after it (or now).',
  tariffs:
    "Cash charged for the tariff's periods, less what SHM and billing_refund_service refunded. Payments go to a balance, so the total differs from revenue.",
  referrers: 'Revenue from the clients that each referrer has now. payers is for the current period.',
  nodes:
    "Traffic on the period's dates, as UTC days. monthly_cost is today's Hetzner list price of the server before VAT, split equally among its nodes, in cost_currency: never add it to SHM's amounts. Null elsewhere.",
};

export function listDefinitions(sections: readonly Section[]): Record<string, string> {
  return { ...DEFINITIONS, ...Object.fromEntries(sections.map((name) => [name, SECTION_DEFINITIONS[name]])) };
}

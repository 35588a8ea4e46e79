import { SEEDED_CASES, type SeededCase, type SeededCaseName } from '../seeded-cases.js';
import type { PanelState } from '../remna/panel-state.js';
import type { ShmState } from '../shm/shm-state.js';
import { BusinessBuilder } from './business-builder.js';
import { PROVISIONING_HOST } from './conventions.js';
import { addBillingFixtures } from './fixtures/billing-fixtures.js';
import { addFleetFixtures } from './fixtures/fleet-fixtures.js';
import { addProvisioningFixtures } from './fixtures/provisioning-fixtures.js';
import { addReportFixtures } from './fixtures/report-fixtures.js';
import { addSubscriberFixtures } from './fixtures/subscriber-fixtures.js';
import { CaseBuilder } from './case-builder.js';
import { CASE_SCENARIOS } from './case-scenarios.js';
import { addOrdinaryCustomer } from './ordinary-customers.js';
import { ProvisioningHook } from './provisioning-hook.js';
import { Random } from './random.js';

export interface BusinessOptions {
  clients: number;
  seed: number;
  now: Date;
}

const FIXTURE_BUILDERS = [
  addBillingFixtures,
  addProvisioningFixtures,
  addSubscriberFixtures,
  addFleetFixtures,
  addReportFixtures,
];
const BUSINESS_AGE_DAYS = 400;
const CASES_WITHOUT_CLIENT = 3;

/** Populates SHM and the panel. Seeded cases are spread evenly over the id range, so every part of a scan has some. */
export function generateBusiness(
  shm: ShmState,
  panel: PanelState,
  { clients, seed, now }: BusinessOptions,
): Record<SeededCaseName, SeededCase> {
  const builder = new BusinessBuilder(shm, panel, new Random(seed), now.getTime() - now.getMilliseconds());
  const ordinaryCount = Math.max(clients - (SEEDED_CASES.length - CASES_WITHOUT_CLIENT), 0);
  let addedCount = 0;

  const cases = SEEDED_CASES.map((name, index) => {
    for (; addedCount < (ordinaryCount * (index + 1)) / SEEDED_CASES.length; addedCount++) {
      const ageDays = 0.1 + BUSINESS_AGE_DAYS * (1 - (addedCount + 1) / ordinaryCount);
      addOrdinaryCustomer(builder, SEEDED_CASES.length + addedCount + 1, ageDays);
    }
    const caseBuilder = new CaseBuilder(builder, index + 1);
    CASE_SCENARIOS[name](caseBuilder);
    return [name, caseBuilder.buildCase()];
  });
  builder.commitRows();

  const hook = new ProvisioningHook(shm, panel);
  shm.network.hosts.set(PROVISIONING_HOST, (request) => hook.handleRequest(request));
  const casesByName = Object.fromEntries(cases) as Record<SeededCaseName, SeededCase>;
  for (const addFixtures of FIXTURE_BUILDERS) addFixtures({ shm, panel, cases: casesByName, seed, now });
  return casesByName;
}

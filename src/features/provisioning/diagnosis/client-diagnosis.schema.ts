import * as z from 'zod';
import { LAST_USE } from '../../../remna/domain/connectivity/last-use.service.js';
import { UNCHECKED } from '../../../remna/domain/connectivity/optional-check.js';
import { CLIENT_SUMMARY } from '../../../shm/domain/clients/client-summary.js';
import { markPersonal, NEXT_CALLS } from '../../../toolkit/index.js';
import { MATCH_TYPES } from '../../../shm/domain/identifiers/match-type.js';
import { SERVER_CHECK_SUMMARY } from '../../infrastructure/diagnosis/node-diagnosis.schema.js';
import { BILLING_CAUSE } from './billing-cause.js';
import { SERVICE_VERDICT } from './provisioning-report.schema.js';
import { TASK_VIEW } from './tasks.js';
import { EXPLAINED_VERDICT, VERDICT } from './verdicts.js';

const CANDIDATE = z.lazy(() =>
  CLIENT_SUMMARY.unwrap()
    .pick({ user_id: true, login: true, full_name: true, blocked: true })
    .extend({ matchedBy: z.enum(MATCH_TYPES).nullable() }),
);

const ACCOUNT_VIEW = z.lazy(() =>
  z.object({
    id: z.number(),
    username: markPersonal(z.string()),
    status: z.string(),
    expireAt: z.string(),
    squads: z.number(),
    usedBytes: z.number(),
    limitBytes: z.number(),
    onlineAt: z.string().nullable(),
  }),
);

const PAYMENT_VIEW = z.lazy(() =>
  z.object({
    date: z.string(),
    money: z.number(),
    pay_system_id: z.string().nullable(),
    correction: z.literal(true).optional(),
  }),
);

const SERVICE_VIEW = z.lazy(() =>
  SERVICE_VERDICT.unwrap().extend({
    billing: BILLING_CAUSE.optional(),
    task: TASK_VIEW.optional(),
    linkStored: z.boolean().nullable(),
    panel: z.union([
      ACCOUNT_VIEW.unwrap().extend({ found: z.literal(true) }),
      z.object({ found: z.literal(false).nullable(), username: markPersonal(z.string()).nullable() }),
    ]),
    devices: z
      .union([
        z.object({ used: z.number().nullable(), limit: z.number(), enforced: z.boolean().nullable() }),
        z.object({ checked: z.literal(false) }),
      ])
      .optional(),
    nodes: z.object({ granted: z.number(), live: z.number() }).nullish(),
    deadNodes: z.array(SERVER_CHECK_SUMMARY).nullish(),
    ...LAST_USE.unwrap().shape,
    unchecked: UNCHECKED,
  }),
);

export const CLIENT_DIAGNOSIS = z.lazy(() => {
  const summary = z.string();
  return z.union([
    EXPLAINED_VERDICT.unwrap().extend({
      client: CANDIDATE.unwrap().extend({ balance: z.number(), bonus: z.number() }),
      payments: z.object({ count: z.number(), last: PAYMENT_VIEW.nullable() }).nullable(),
      services: z.array(SERVICE_VIEW).nullable(),
      next: NEXT_CALLS,
    }),
    EXPLAINED_VERDICT.unwrap().extend({ verdict: z.literal('indeterminate'), next: NEXT_CALLS }),
    z.object({ verdict: z.literal('ambiguous'), summary, candidates: z.array(CANDIDATE) }),
    z.object({ verdict: z.literal('no_such_client'), summary }),
    z.object({
      verdict: z.literal('panel_account_only'),
      summary,
      accounts: z.array(ACCOUNT_VIEW.unwrap().extend({ problem: VERDICT.nullable() })),
    }),
  ]);
});

export type Candidate = z.infer<typeof CANDIDATE>;
export type AccountView = z.infer<typeof ACCOUNT_VIEW>;
export type PaymentView = z.infer<typeof PAYMENT_VIEW>;
export type ServiceView = z.infer<typeof SERVICE_VIEW>;
export type ClientDiagnosis = z.infer<typeof CLIENT_DIAGNOSIS>;

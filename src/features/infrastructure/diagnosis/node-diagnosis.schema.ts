import * as z from 'zod';
import { UNCHECKED } from '../../../remna/domain/connectivity/optional-check.js';
import { NEXT_CALLS } from '../../../toolkit/index.js';
import { ADDRESS_SOURCE, HOSTING, SERVER_STATUS } from '../placement/placement.schema.js';
import { ONLINE_COMPARISON, REACHABILITY } from '../reachability/reachability.schema.js';
import { NODE_FAULTS, type NodeFault } from './node-faults.js';

const NODE_FAULT = z.lazy(() => z.enum(Object.keys(NODE_FAULTS) as NodeFault[]));

export const PORT_CHECK = z.lazy(() =>
  z.object({
    protocol: z.enum(['tcp', 'udp']),
    port: z.number(),
    access: z
      .enum(['open', 'some_sources', 'closed', 'unknown'])
      .describe('some_sources: open to addresses that may or may not include those that need it'),
  }),
);

/** An offline node and the cause at Hetzner, for tools that refer to `node_diagnose` for the details. */
export const SERVER_CHECK_SUMMARY = z.lazy(() =>
  z.object({
    uuid: z.string(),
    name: z.string(),
    hosting: HOSTING,
    server: SERVER_STATUS.optional(),
    cause: NODE_FAULT.nullable(),
  }),
);

const NODE_REFERENCE = z.lazy(() => z.object({ uuid: z.string(), name: z.string(), address: z.string() }));

const NODE_CANDIDATES = z.lazy(() =>
  z.object({
    verdict: z.enum(['no_such_node', 'ambiguous']),
    summary: z.string(),
    total: z.number(),
    candidates: z.array(NODE_REFERENCE),
  }),
);

const NODE_DIAGNOSIS = z.lazy(() =>
  z.object({
    verdict: z.enum([...NODE_FAULT.unwrap().options, 'ok', 'indeterminate']),
    summary: z.string(),
    findings: z
      .array(NODE_FAULT)
      .nullable()
      .describe('In repair order; null when none was found and a check did not run'),
    node: NODE_REFERENCE.unwrap().extend({
      port: z.number().nullable(),
      countryCode: z.string(),
      usersOnline: z.number(),
      lastStatusChange: z.string().nullable(),
      status: z.enum(['online', 'offline', 'disabled']),
      error: z.string().nullable(),
    }),
    hosting: HOSTING,
    server: SERVER_STATUS.unwrap()
      .extend({
        matchedBy: ADDRESS_SOURCE,
        blockedAddresses: z.array(z.string()),
        firewalls: z.array(z.object({ id: z.number(), name: z.string() })).nullable(),
        ports: z.array(
          z.object({
            for: z.enum(['inbound', 'panel']),
            tag: z.string().optional(),
            ...PORT_CHECK.unwrap().shape,
          }),
        ),
      })
      .nullable(),
    hosts: z.object({ total: z.number(), enabled: z.number() }).nullable(),
    traffic: z.object({ usedBytes: z.number().nullable(), limitBytes: z.number().optional() }).nullable(),
    reachability: REACHABILITY.nullable().describe('Null when the node was not probed'),
    online: ONLINE_COMPARISON.nullable(),
    unchecked: UNCHECKED,
    next: NEXT_CALLS,
  }),
);

export const NODE_DIAGNOSIS_RESULT = z.lazy(() => z.union([NODE_DIAGNOSIS, NODE_CANDIDATES]));

export type PortCheck = z.infer<typeof PORT_CHECK>;
export type ServerCheckSummary = z.infer<typeof SERVER_CHECK_SUMMARY>;
export type NodeCandidates = z.infer<typeof NODE_CANDIDATES>;
export type NodeDiagnosis = z.infer<typeof NODE_DIAGNOSIS>;

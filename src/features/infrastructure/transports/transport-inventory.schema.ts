import * as z from 'zod';
import { markPageable } from '../../../toolkit/index.js';

const SERVER_REFERENCE = z.lazy(() =>
  z.object({ serverId: z.number(), name: z.string().nullable(), groupId: z.number().nullable() }),
);

const SERVER_SUMMARY = z.lazy(() =>
  SERVER_REFERENCE.unwrap().extend({
    transport: z.string(),
    enabled: z.boolean(),
    weight: z.number().nullable(),
    servicesCount: z.number(),
    maxServices: z.number().nullable(),
    templateId: z.string().nullable(),
    endpoint: z
      .object({
        value: z.string().describe('The scheme and host only'),
        droppedPathSegments: z.number(),
        droppedQuery: z.boolean(),
        droppedCredentials: z.boolean(),
      })
      .nullable(),
    ip: z.string().nullable(),
    usesSshIdentity: z.boolean(),
    panelSquads: z.array(z.string()),
    settingsFields: z.array(z.string()),
  }),
);

const GROUP_SUMMARY = z.lazy(() =>
  z.object({
    groupId: z.number(),
    name: z.string().nullable(),
    transport: z.string(),
    selection: z.string().nullable(),
    members: z.number().nullable(),
    enabledMembers: z.number().nullable(),
    usableMembers: z.number().nullable(),
    events: z.number().nullable().describe('The count of events that send tasks to this group'),
  }),
);

/** A gap is null when one of its sources was not read. */
const TRANSPORT_GAPS = z.lazy(() => {
  const server = SERVER_REFERENCE.unwrap();
  return z.object({
    groupsWithoutUsableServer: z
      .array(GROUP_SUMMARY.unwrap().extend({ reason: z.enum(['empty', 'disabled', 'full']) }))
      .nullable(),
    serversInMissingGroup: z.array(server).nullable(),
    serversAtCapacity: z
      .array(server.extend({ servicesCount: z.number(), maxServices: z.number().optional() }))
      .nullable(),
    groupTransportMismatch: z
      .array(server.extend({ serverTransport: z.string(), groupTransport: z.string() }))
      .nullable(),
    panelSquadsMissing: z.array(server.extend({ squadUuid: z.string() })).nullable(),
    eventsInMissingGroup: z
      .array(z.object({ eventId: z.number(), groupId: z.number().nullable() }))
      .nullable(),
  });
});

export const TRANSPORT_INVENTORY = z.lazy(() => {
  const count = z.number().nullable();
  return z.object({
    counts: z.object({ servers: count, enabled: count, usable: count, groups: count }),
    gaps: TRANSPORT_GAPS,
    suppressed: z.array(z.object({ gap: z.string(), reason: z.string() })),
    offset: z.number(),
    next_offset: z.number().nullable(),
    servers: markPageable(z.array(SERVER_SUMMARY)).nullable(),
    groups: markPageable(z.array(GROUP_SUMMARY)).nullable(),
  });
});

export type ServerReference = z.infer<typeof SERVER_REFERENCE>;
export type ServerSummary = z.infer<typeof SERVER_SUMMARY>;
export type GroupSummary = z.infer<typeof GROUP_SUMMARY>;
export type TransportGaps = z.infer<typeof TRANSPORT_GAPS>;
export type TransportInventory = z.infer<typeof TRANSPORT_INVENTORY>;

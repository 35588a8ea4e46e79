import * as z from 'zod';
import { timestampSchema } from './timestamp.schema.js';

/** Omits `rawInbound`, which contains private keys. */
export const inboundSchema = z.object({
  uuid: z.string(),
  tag: z.string(),
  type: z.string(),
  network: z.string().nullable(),
  security: z.string().nullable(),
  port: z.number().nullable(),
});

export const panelNodeSchema = z.object({
  uuid: z.string(),
  name: z.string(),
  address: z.string(),
  port: z.number().nullable(),
  /** Further addresses of the node, as entered in the panel. */
  ips: z.array(z.object({ ip: z.string() })).optional(),
  countryCode: z.string(),
  isConnected: z.boolean(),
  isDisabled: z.boolean(),
  lastStatusChange: timestampSchema.nullable(),
  lastStatusMessage: z.string().nullable(),
  usersOnline: z.number(),
  tags: z.array(z.string()),
  activePluginUuid: z.string().nullable(),
  /** In order of application. Absent before 3.3. */
  integrationUuids: z.array(z.string()).optional(),
  configProfile: z.object({
    activeConfigProfileUuid: z.string().nullable(),
    activeInbounds: z.array(inboundSchema),
  }),
});

export const scalarSettingsSchema = z.object({
  ...panelNodeSchema.pick({
    name: true,
    address: true,
    port: true,
    countryCode: true,
    tags: true,
    integrationUuids: true,
  }).shape,
  note: z.string().nullable(),
  isTrafficTrackingActive: z.boolean(),
  trafficLimitBytes: z.number().nullable(),
  notifyPercent: z.number().nullable(),
  trafficResetDay: z.number().nullable(),
  consumptionMultiplier: z.number(),
  nodeConsumptionMultiplier: z.number(),
});

export const nodeRecordSchema = panelNodeSchema.extend({
  ...scalarSettingsSchema.shape,
  isConnecting: z.boolean(),
  trafficUsedBytes: z.number().nullable(),
});

/** Of `rawInbound`, which contains private keys, only `minClientVer` is kept. */
export const nodeRealitySchema = z.object({
  uuid: z.string(),
  versions: z.object({ xray: z.string() }).nullish(),
  configProfile: z.object({
    activeInbounds: z.array(
      z.object({
        security: z.string().nullable(),
        rawInbound: z
          .object({
            streamSettings: z.object({ realitySettings: z.object({ minClientVer: z.string().nullish() }) }),
          })
          .nullable()
          .catch(null),
      }),
    ),
  }),
});

export const nodeGrantSchema = z.object({
  uuid: z.string(),
  nodeName: z.string(),
  countryCode: z.string(),
  configProfileName: z.string(),
  activeSquads: z.array(z.object({ squadName: z.string(), activeInbounds: z.array(z.string()) })),
});

export type Inbound = z.infer<typeof inboundSchema>;

export type PanelNode = z.infer<typeof panelNodeSchema>;

export type NodeReality = z.infer<typeof nodeRealitySchema>;

export type NodeGrant = z.infer<typeof nodeGrantSchema>;

export type NodeRecord = z.infer<typeof nodeRecordSchema>;

export interface NodeSettings extends z.infer<typeof scalarSettingsSchema> {
  /** `activeInbounds` is sorted, for comparison. */
  configProfile: { activeConfigProfileUuid: string | null; activeInbounds: string[] };
}

export type NodeEdit = Partial<NodeSettings>;

export type NodeChange =
  | { action: 'enable' | 'disable' | 'delete'; uuid: string }
  | { action: 'restart'; uuid: string; forceRestart: boolean }
  | { action: 'reset_traffic'; uuid: string; usedBytes: number }
  | { action: 'update'; uuid: string; from: NodeEdit; to: NodeEdit }
  | { action: 'create'; to: NodeEdit; pluginUuid?: string };

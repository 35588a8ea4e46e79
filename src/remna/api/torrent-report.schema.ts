import * as z from 'zod';
import { markPersonal } from '../../toolkit/index.js';
import { timestampSchema } from './timestamp.schema.js';

export const torrentReportSchema = z
  .object({
    id: z.number(),
    userId: z.number(),
    createdAt: timestampSchema,
    user: z.object({ username: z.string() }),
    node: z.object({ uuid: z.string(), name: z.string(), countryCode: z.string() }),
    report: z.object({
      actionReport: z.object({
        blocked: z.boolean(),
        ip: z.string(),
        blockDuration: z.number(),
        processedAt: z.string(),
      }),
      xrayReport: z.object({
        protocol: z.string().nullable(),
        network: z.string(),
        destination: z.string(),
        inboundTag: z.string().nullable(),
      }),
    }),
  })
  .transform(({ id, userId, user, node, report: { actionReport, xrayReport }, createdAt }) => ({
    id,
    userId,
    username: user.username,
    nodeName: node.name,
    nodeCountry: node.countryCode,
    nodeUuid: node.uuid,
    ip: actionReport.ip,
    ...xrayReport,
    blocked: actionReport.blocked,
    blockDurationSeconds: actionReport.blockDuration,
    processedAt: actionReport.processedAt,
    createdAt,
  }));

export const torrentStatsSchema = z.object({
  stats: z.object({
    totalReports: z.number(),
    reportsLast24Hours: z.number(),
    distinctUsers: z.number(),
    distinctNodes: z.number(),
  }),
  topUsers: z.array(z.object({ userId: z.number(), username: z.string(), total: z.number() })),
  topNodes: z.array(
    z.object({ uuid: z.string(), name: z.string(), countryCode: z.string(), total: z.number() }),
  ),
});

export type TorrentStats = z.infer<typeof torrentStatsSchema>;

export const TORRENT_REPORT = z.lazy(() =>
  z.object({
    id: z.number(),
    userId: z.number(),
    username: markPersonal(z.string()),
    nodeName: z.string(),
    nodeCountry: z.string(),
    nodeUuid: z.string(),
    ip: markPersonal(z.string()),
    ...torrentReportSchema.in.shape.report.shape.xrayReport.shape,
    blocked: z.boolean(),
    blockDurationSeconds: z.number(),
    processedAt: z.string(),
    createdAt: z.string(),
  }),
);

export type TorrentReport = z.infer<typeof TORRENT_REPORT>;

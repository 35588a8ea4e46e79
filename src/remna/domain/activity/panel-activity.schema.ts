import * as z from 'zod';
import { createListingSchema } from '../../../toolkit/index.js';
import { appCountSchema } from '../../api/device.schema.js';
import { SUBSCRIPTION_REQUEST } from '../../api/subscription-request.repository.js';
import { digestSchema, recapSchema, routeCountsSchema } from '../../api/system.schema.js';

export const PANEL_ACTIVITY = z.lazy(() =>
  z.object({
    recap: recapSchema.nullable(),
    digest: z
      .object({ window: z.object({ start: z.string(), end: z.string() }), ...digestSchema.shape })
      .nullable(),
    http: z
      .object({ declared_total: z.number(), routeCount: z.number(), routes: routeCountsSchema.shape.routes })
      .nullable(),
    requests: z
      .object({
        recordedByPanel: z.boolean().nullable(),
        appCount: z.number().nullable(),
        byApp: z.array(appCountSchema).nullable(),
        hourlyWindowHours: z.number(),
        hourlyTotal: z.number().nullable(),
        window: createListingSchema(SUBSCRIPTION_REQUEST).nullable(),
      })
      .nullable(),
  }),
);

export type PanelActivity = z.infer<typeof PANEL_ACTIVITY>;

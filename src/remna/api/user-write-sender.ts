import { Injectable } from '@nestjs/common';
import { attemptAsync, mapAsync } from 'es-toolkit';
import * as z from 'zod';
import type { Endpoint, Route, RouteRequest } from '../../upstream/route.js';
import { UpstreamError } from '../../upstream/upstream-error.js';
import { definePanelRoute } from './panel-route.js';
import { RemnaClient } from './remna.client.js';

const declareWriteRoute = (endpoint: Endpoint): Route<unknown> =>
  definePanelRoute(endpoint, z.unknown(), 'writes');

/** These suffice for any settings edit, and so for undoing one. */
export const SETTING_ROUTES = {
  patch: declareWriteRoute('PATCH /api/users'),
  enable: declareWriteRoute('POST /api/users/{id}/actions/enable'),
  disable: declareWriteRoute('POST /api/users/{id}/actions/disable'),
};

export const USER_ROUTES = {
  extend: declareWriteRoute('POST /api/users/{id}/actions/extend'),
  resetTraffic: declareWriteRoute('POST /api/users/{id}/actions/reset-traffic'),
  revoke: declareWriteRoute('POST /api/users/{id}/actions/revoke'),
  addDevice: declareWriteRoute('POST /api/hwid/devices'),
  deleteDevice: declareWriteRoute('POST /api/hwid/devices/delete'),
  deleteDevices: declareWriteRoute('POST /api/hwid/devices/delete-all'),
};

export const BULK_ROUTES = {
  update: declareWriteRoute('POST /api/users/bulk/update'),
  resetTraffic: declareWriteRoute('POST /api/users/bulk/reset-traffic'),
  revoke: declareWriteRoute('POST /api/users/bulk/revoke-subscription'),
  updateSquads: declareWriteRoute('POST /api/users/bulk/update-squads'),
  extend: declareWriteRoute('POST /api/users/bulk/extend-expiration-date'),
  delete: declareWriteRoute('POST /api/users/bulk/delete'),
  updateAll: declareWriteRoute('POST /api/users/bulk/all/update'),
  resetAllTraffic: declareWriteRoute('POST /api/users/bulk/all/reset-traffic'),
  extendAll: declareWriteRoute('POST /api/users/bulk/all/extend-expiration-date'),
};

export interface PanelWrite extends RouteRequest {
  route: Route<unknown>;
}

/** The writes of a stage are independent. A stage starts only if every write of the previous one succeeded. */
export type WriteStages = PanelWrite[][];

const WRITE_CONCURRENCY = 4;

@Injectable()
export class UserWriteSender {
  constructor(private readonly remna: RemnaClient) {}

  /** One user's failure does not stop the others, and nothing is still in flight when this throws. */
  async sendStages(stages: WriteStages): Promise<void> {
    for (const stage of stages) {
      const results = await mapAsync(
        stage,
        ({ route: target, ...request }) => attemptAsync(() => this.remna.call(target, request)),
        { concurrency: WRITE_CONCURRENCY },
      );
      const failures = results.map(([failure]) => failure).filter((failure) => failure !== null);
      // A lost response takes precedence over a rejection, since that write may still take effect.
      if (failures.length > 0) throw failures.find(isLost) ?? failures[0];
    }
  }
}

function isLost(failure: unknown): boolean {
  return !(failure instanceof UpstreamError) || failure.disposition === 'lost';
}

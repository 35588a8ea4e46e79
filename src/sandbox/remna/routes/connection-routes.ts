import { omit } from 'es-toolkit';
import type { Request } from 'express';
import type { Connection } from '../activity/connection-table.js';
import type { JobState } from '../activity/job-queue.js';
import type { PanelNode } from '../fleet/fleet-records.js';
import type { PanelRouter } from '../http/panel-router.js';
import { parseUserIdParam, parseUuidParam } from '../http/request-fields.js';
import { throwPanelError } from '../panel-error.js';
import type { PanelState } from '../panel-state.js';

const START = { method: 'post', kind: 'read', status: 201 } as const;

function listAddresses(connections: readonly Connection[]): object[] {
  return connections.map(({ ip, lastSeen }) => ({ ip, lastSeen }));
}

export function registerConnectionRoutes(router: PanelRouter, state: PanelState): void {
  const { connections, jobs, fleet } = state;
  const isResponding = (node: PanelNode): boolean =>
    node.condition === 'connected' && !connections.failingNodeUuids.has(node.uuid);
  const pollRequestedJob = (request: Request): JobState =>
    jobs.pollJob(String(request.params.jobId)) ?? throwPanelError('jobNotFound');

  // A failing node is omitted, exactly like a node where the user has no connection.
  router.registerRoute(
    { ...START, path: '/connections/by-user/:userId', scope: 'connections:by-user' },
    (request) => {
      const { id: userId } = state.requireUser(parseUserIdParam(request));
      const queriedNodes = fleet.nodes.filter(({ condition }) => condition === 'connected');
      const nodes = queriedNodes.filter(isResponding).map(({ uuid, name, countryCode }) => ({
        nodeUuid: uuid,
        nodeName: name,
        countryCode,
        ips: listAddresses(connections.listByUser(userId).filter(({ nodeUuid }) => nodeUuid === uuid)),
      }));
      return jobs.startJob(
        { success: true, userId, nodes: nodes.filter(({ ips }) => ips.length > 0) },
        queriedNodes.length,
      );
    },
  );

  router.registerRoute(
    { ...START, path: '/connections/by-node/:uuid', scope: 'connections:by-node' },
    (request) => {
      const node = state.fleet.requireNode(parseUuidParam(request));
      const success = isResponding(node);
      const nodeConnections = connections
        .listRows()
        .filter(({ nodeUuid }) => success && nodeUuid === node.uuid);
      const users = [...Map.groupBy(nodeConnections, ({ userId }) => userId)].map(
        ([userId, userConnections]) => ({
          userId,
          ips: listAddresses(userConnections),
        }),
      );
      return jobs.startJob({
        success,
        nodeUuid: node.uuid,
        users: users.sort((a, b) => a.userId - b.userId),
      });
    },
  );

  router.registerRoute(
    { method: 'get', path: '/connections/by-user/:jobId', scope: 'connections:by-user-result' },
    (request) => {
      const { queriedNodeCount, ...job } = pollRequestedJob(request);
      return {
        ...job,
        progress: { total: queriedNodeCount, completed: queriedNodeCount, percent: queriedNodeCount && 100 },
      };
    },
  );

  router.registerRoute(
    { method: 'get', path: '/connections/by-node/:jobId', scope: 'connections:by-node-result' },
    (request) => omit(pollRequestedJob(request), ['queriedNodeCount']),
  );
}

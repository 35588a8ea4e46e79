import { omit } from 'es-toolkit';
import * as z from 'zod';
import { JobQueue } from '../activity/job-queue.js';
import { buildGeocheckResult } from '../fleet/geocheck-result.js';
import { renderNodeMetrics, renderNodeUsage } from '../fleet/node-usage-view.js';
import { renderNode } from '../fleet/node-view.js';
import type { PanelRouter } from '../http/panel-router.js';
import { parseUuidParam } from '../http/request-fields.js';
import { throwPanelError } from '../panel-error.js';
import type { PanelState } from '../panel-state.js';

const usageQuery = z.object({
  start: z.iso.date(),
  end: z.iso.date(),
  topNodesLimit: z.coerce.number().min(1).default(20),
});

export function registerNodeRoutes(router: PanelRouter, state: PanelState): void {
  const { fleet, clock } = state;

  router.registerRoute({ method: 'get', path: '/nodes', scope: 'nodes:list' }, () => {
    state.onNodeListRead?.();
    return fleet.nodes.map((node) => renderNode(node, fleet, clock.now()));
  });

  router.registerRoute({ method: 'get', path: '/nodes/:uuid', scope: 'nodes:get' }, (request) =>
    renderNode(fleet.requireNode(parseUuidParam(request)), fleet, clock.now()),
  );

  router.registerRoute(
    { method: 'get', path: '/bandwidth-stats/nodes', scope: 'bandwidth-stats:nodes-usage' },
    (request) => renderNodeUsage(fleet, usageQuery.parse(request.query), clock.now()),
  );

  router.registerRoute({ method: 'get', path: '/system/nodes/metrics', scope: 'system:nodes-metrics' }, () =>
    renderNodeMetrics(fleet),
  );

  registerGeocheckRoutes(router, state);
}

function registerGeocheckRoutes(router: PanelRouter, { fleet, clock }: PanelState): void {
  const jobs = new JobQueue();

  router.registerRoute(
    {
      method: 'post',
      path: '/connections/geocheck/:uuid',
      scope: 'connections:geocheck',
      kind: 'read',
      status: 201,
    },
    (request) => {
      const node = fleet.requireNode(parseUuidParam(request));
      return jobs.startJob(buildGeocheckResult(node, clock.now()));
    },
  );

  router.registerRoute(
    { method: 'get', path: '/connections/geocheck/:jobId', scope: 'connections:geocheck-result' },
    (request) => {
      const job = jobs.pollJob(String(request.params.jobId)) ?? throwPanelError('jobNotFound');
      return omit(job, ['queriedNodeCount']);
    },
  );
}

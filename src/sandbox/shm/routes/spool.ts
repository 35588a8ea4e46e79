import { countBy, omit } from 'es-toolkit';
import { createNotFoundError, createApiError, toRowsResult } from '../http/responses.js';
import type { ShmRouter } from '../http/shm-router.js';
import { toNumber, toObject, toText } from '../json.js';

export function registerSpoolRoutes(router: ShmRouter): void {
  const { spool, history, queue, isV3, hasMonitoringRoutes, monitoring } = router.shm;
  const manualActions = ['pause', 'retry', ...(isV3 ? [] : ['resume'])];

  router.get('/admin/spool', (params) => router.listPage({ table: spool, params }));
  router.get('/admin/spool/history', (params) => router.listPage({ table: history, params }));

  if (hasMonitoringRoutes) {
    router.get('/admin/spool/queues', (params) => router.listPage({ table: monitoring.broadcasts, params }));
    router.get('/admin/logs/api', (params) =>
      router.listPage({ table: monitoring.apiLog, params, renderRow: (row) => omit(row, ['id']) }),
    );
  }

  router.get('/admin/spool/statuses', () => {
    const counts = countBy(spool.listRows(), (task) => task.status);
    return toRowsResult(...Object.entries(counts).map(([status, cnt]) => ({ cnt, status })));
  });

  router.put(
    '/admin/spool',
    (params) =>
      toRowsResult(
        queue.enqueueTask(
          toNumber(params.user_id) || 1,
          toObject(params.event) ?? {},
          toObject(params.settings),
        ),
      ),
    { required: ['event'] },
  );

  router.delete(
    '/admin/spool',
    (params) => {
      const task = spool.getRow(toNumber(params.id));
      if (!task) throw createNotFoundError();
      spool.removeRow(task);
      return toRowsResult();
    },
    { required: ['id'] },
  );

  router.post(
    '/admin/spool/manual/:action',
    (params) => {
      if (!manualActions.includes(toText(params.action))) {
        throw createApiError(400, "Field 'action' must be one of: success, pause, retry");
      }
      const task = spool.getRow(toNumber(params.id));
      if (!task) throw createNotFoundError();
      if (params.action === 'pause') spool.updateRow(task, { status: 'PAUSED' });
      else queue.retryTask(task);
      return toRowsResult(task);
    },
    { required: ['id'] },
  );
}

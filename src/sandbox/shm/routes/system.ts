import { omit, toMerged } from 'es-toolkit';
import {
  createJsonResponse,
  createInsertError,
  createNotFoundError,
  toRowsResult,
} from '../http/responses.js';
import type { ShmRouter } from '../http/shm-router.js';
import { toObject, toText } from '../json.js';

export function registerSystemRoutes(router: ShmRouter): void {
  const { config, release } = router.shm;

  router.get('/healthcheck', () => toRowsResult({ result: 'SUCCESS' }), { anonymous: true });

  router.get('/admin/system/version', () => {
    const [tag, commitSha] = release.split('-');
    return createJsonResponse({
      commitSha,
      releaseUrl: `https://github.com/danuk/shm/releases/tag/${tag}`,
      version: release,
    });
  });

  router.get('/admin/config', () => toRowsResult(...[...config].map(([key, value]) => ({ key, value }))));

  router.put(
    '/admin/config',
    (params) => {
      const key = toText(params.key);
      if (config.has(key)) throw createInsertError();
      config.set(key, toObject(params.value) ?? {});
      return toRowsResult({ key, value: config.get(key) });
    },
    { required: ['key'] },
  );

  router.get('/admin/config/:key', (params) => {
    const value = config.get(toText(params.key));
    return { data: [value ?? {}], items: value ? 1 : 0 };
  });

  router.post('/admin/config/:key', (params) => {
    const key = toText(params.key);
    const value = config.get(key);
    if (!value) throw createNotFoundError();
    config.set(key, toMerged(value, omit(params, ['key', 'dry_run'])));
    return toRowsResult({ key, value: config.get(key) });
  });
}

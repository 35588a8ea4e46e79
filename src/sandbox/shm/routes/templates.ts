import { createApiError, TEXT_TYPE, type RawResponse } from '../http/responses.js';
import type { ShmRouter } from '../http/shm-router.js';
import { toNumber, toObject, toText, type JsonObject } from '../json.js';
import { DEFAULT_LIMIT } from '../list/list.js';

export function registerTemplateRoutes(router: ShmRouter): void {
  const { templates, isV3 } = router.shm;

  // A write without `data` erases the body.
  const saveTemplate = (params: JsonObject, mustExist: boolean): RawResponse => {
    const id = toText(params.id);
    if (!id) throw createApiError(400, '`id` not present');
    if (templates.has(id) !== mustExist)
      return { status: mustExist ? 404 : 400, contentType: TEXT_TYPE, text: '' };
    const settings = toObject(params.settings) ?? templates.get(id)?.settings ?? null;
    templates.set(id, { data: params.data == null ? null : toText(params.data), id, settings });
    return { status: 200, contentType: TEXT_TYPE, text: JSON.stringify(templates.get(id)) };
  };

  // 3.0 drops the paging parameters here.
  router.get('/admin/template', (params) => {
    const matchingTemplates = [...templates.values()].filter(({ id }) => !params.id || id === params.id);
    if (isV3) return { data: matchingTemplates };
    const offset = toNumber(params.offset);
    return {
      data: matchingTemplates.slice(offset, offset + (toNumber(params.limit ?? DEFAULT_LIMIT) || Infinity)),
    };
  });
  router.put('/admin/template', (params) => saveTemplate(params, false));
  router.post('/admin/template', (params) => saveTemplate(params, true));
}

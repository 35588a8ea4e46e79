import { Injectable } from '@nestjs/common';
import type { Page } from '../../upstream/page.js';
import type { Operation } from '../../upstream/route.js';
import { ShmResource } from './shm-resource.js';
import type { RowOf } from './shm-table.js';
import { jsonObject, text, withJsonParsing } from './shm-values.js';
import { ShmClient } from './shm.client.js';

/** Where templates are files, SHM opens the id as a path. Perl reads "0" as no id at all. */
export const TEMPLATE_ID = /^(?!0$|\/|.*\.\.)[^\\\n\r\t]+$/;

// Only the query form is safe: with the id in the path, SHM can run the template.
const TEMPLATE = new ShmResource('GET /admin/template', 'id', () => ({
  id: text,
  data: text.nullable(),
  settings: withJsonParsing(jsonObject.nullable()),
}));
const TEMPLATES = TEMPLATE.selectColumns(['data', 'settings']);
const NAMES = TEMPLATE.selectColumns([]);

export const UPDATE_TEMPLATE: Operation = { endpoint: 'POST /admin/template', effect: 'writes' };

export type Template = RowOf<typeof TEMPLATES>;

export function isBackup(id: string): boolean {
  return /(^|\/)(\.DAV|bak-[^/]*)\//.test(id);
}

@Injectable()
export class TemplateRepository {
  constructor(private readonly shm: ShmClient) {}

  /** As stored, secrets included. Null when there is no such template. */
  async findById(id: string): Promise<Template | null> {
    if (!TEMPLATE_ID.test(id))
      throw this.shm.createError(
        TEMPLATES,
        'refused_locally',
        `id=${JSON.stringify(id)} is not a template id`,
      );
    const { rows } = await this.shm.fetchPage(TEMPLATES, { query: { id }, limit: 2 });
    if (rows.some((row) => row.id.toLowerCase() !== id.toLowerCase()))
      throw this.shm.createError(
        TEMPLATES,
        'filter_ignored',
        `it returned templates other than id=${JSON.stringify(id)}`,
      );
    return rows[0] ?? null;
  }

  /** All at once, because SHM 3 and file-backed templates ignore paging. `total` is 0 where templates are files. */
  async listNames(): Promise<Page<string>> {
    const { rows, total } = await this.shm.fetchPage(NAMES, { query: { fields: 'id' }, limit: 0 });
    if (rows.length < total)
      throw this.shm.createError(NAMES, 'incomplete', `it returned ${rows.length} rows, but items=${total}`);
    return { rows: rows.map(({ id }) => id).toSorted(), total };
  }

  async updateBody(id: string, body: string): Promise<void> {
    await this.shm.callForText(UPDATE_TEMPLATE, { body: { id, data: body } });
  }
}

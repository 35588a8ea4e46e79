import * as z from 'zod';
import { createInvalidFieldError } from '../hetzner-error.js';
import type { ServerType } from '../project/catalogue.js';
import type { Project } from '../project/project.js';
import type { Image } from '../project/records.js';
import { findByIdOrName, type NamedRow } from '../project/table.js';

export const labels = z.record(z.string(), z.string().regex(/^([a-z\d]([\w.-]{0,61}[a-z\d])?)?$/i));
export const idOrName = z.union([z.string(), z.int()]);

/** A query parameter that may be given several times. */
export function createRepeatedParameter<Item>(item: z.ZodType<Item>): z.ZodType<Item[]> {
  return z.preprocess((value) => [value ?? []].flat(), z.array(item));
}

export function requireReference<Row extends NamedRow>(
  rows: readonly Row[],
  field: string,
  reference: unknown,
): Row {
  const row = findByIdOrName(rows, reference);
  if (!row) throw createInvalidFieldError(field, `${field} not found`);
  return row;
}

export function requireCompatibleImage(project: Project, type: ServerType, reference: unknown): Image {
  const usable = project.images.rows.filter(
    ({ architecture, status }) => architecture === type.architecture && status === 'available',
  );
  return requireReference(usable, 'image', reference);
}

import { isEqual, isPlainObject, mapValues, omit, pick } from 'es-toolkit';
import { redactSecretFields } from '../../api/secret-fields.js';
import type { Fields } from './change.js';

/** These change without a write, so they cannot be preconditions. */
const VOLATILE_FIELDS = [
  'outgoing_traffic',
  'ingoing_traffic',
  'locked',
  'health_status',
  'delegation_last_check',
];
/** Entries of Hetzner's catalogue, which include all their prices and availability. */
const CATALOGUE_FIELDS = [
  'server_type',
  'load_balancer_type',
  'location',
  'home_location',
  'image',
  'iso',
  'placement_group',
];

/** The projection of `resource` that plans show and use as preconditions. */
export function toResourceState(resource: Fields): Fields {
  const state = mapValues(redactSecretFields(omitVolatileFields(resource) as Fields), (value, field) =>
    CATALOGUE_FIELDS.includes(field) && isPlainObject(value) ? pick(value, ['id', 'name']) : value,
  );
  // Hetzner picks the window itself, so a plan can only expect that there is one.
  return 'backup_window' in state ? { ...state, backups_enabled: state.backup_window !== null } : state;
}

function omitVolatileFields(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(omitVolatileFields);
  if (!isPlainObject(value)) return value;
  return mapValues(omit(value as Fields, VOLATILE_FIELDS), (inner, field) =>
    field === 'labels' ? inner : omitVolatileFields(inner),
  );
}

/** Whether `actual` contains `expected`. Arrays match in any order; `labels` must be equal. */
export function matchesExpected(actual: unknown, expected: unknown): boolean {
  if (Array.isArray(expected)) {
    const rows: unknown[] = Array.isArray(actual) ? actual : [];
    return (
      rows.length === expected.length &&
      expected.every((expectedValue) => rows.some((row) => matchesExpected(row, expectedValue))) &&
      rows.every((row) => expected.some((expectedValue) => matchesExpected(row, expectedValue)))
    );
  }
  if (!isPlainObject(expected)) return (actual ?? null) === expected;
  return (
    isPlainObject(actual) &&
    Object.entries(expected).every(([field, expectedValue]) =>
      (field === 'labels' ? isEqual : matchesExpected)(actual[field], expectedValue),
    )
  );
}

export function getField(container: unknown, field: string): unknown {
  return isPlainObject(container) ? container[field] : undefined;
}

/** Parses a body field that accepts either an id or a name. */
export function parseReference(idOrName: unknown): { id: number } | { name: string } {
  const text = String(idOrName);
  return /^\d+$/.test(text) ? { id: Number(text) } : { name: text };
}

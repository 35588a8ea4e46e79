import { mapValues, sum } from 'es-toolkit';
import * as z from 'zod';
import { computeHash } from '../../../common/hash.js';
import { ToolError } from '../../../toolkit/index.js';
import type { HostSettings } from '../../api/host.schema.js';

const PROTOTYPE_NAMES = /\b(__proto__|prototype|constructor)\b/;

const pathSchema = z.string().min(1).max(512);
const operationsSchema = z
  .array(
    z.discriminatedUnion('op', [
      z.strictObject({ op: z.literal('copy'), from: pathSchema, to: pathSchema }),
      z.strictObject({
        op: z.literal('set'),
        to: pathSchema,
        value: z.json().refine((value) => value !== null),
      }),
      z.strictObject({ op: z.literal('unset'), to: pathSchema }),
    ]),
  )
  .optional();
const hostMapperSchema = z.strictObject({
  xrayJson: operationsSchema,
  mihomo: operationsSchema,
  base64: operationsSchema,
  singbox: operationsSchema,
});

export type RedactedHostSettings = Partial<Omit<HostSettings, 'mapper'>> & {
  mapperHash?: string;
  mapperSummary?: object;
};

/** The error does not quote `mapper`, which can contain secrets. */
export function parseMapper(mapper: object): Record<string, unknown> {
  const { data } = hostMapperSchema.safeParse(mapper);
  if (data && !PROTOTYPE_NAMES.test(JSON.stringify(mapper))) return data;
  throw new ToolError(
    'invalid_input',
    'mapper takes xrayJson, mihomo, base64 and singbox, each a list of {op:"copy",from,to}, {op:"set",to,value} or {op:"unset",to}, without __proto__, prototype or constructor',
  );
}

export function summarizeMapper(mapper: HostSettings['mapper']): object {
  const formats = mapValues(mapper ?? {}, (operations) =>
    Array.isArray(operations) ? operations.length : 0,
  );
  const total = sum(Object.values(formats));
  return { present: total > 0, total, formats };
}

/** Replaces `mapper` with its hash and summary, for display in a plan. */
export function redactHostSettings({ mapper, ...fields }: Partial<HostSettings>): RedactedHostSettings {
  if (mapper === undefined) return fields;
  return { ...fields, mapperHash: computeHash(mapper ?? {}), mapperSummary: summarizeMapper(mapper) };
}

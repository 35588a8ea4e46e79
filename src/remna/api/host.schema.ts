import * as z from 'zod';

const nullableTextSchema = z.string().nullable();

const squadRuleSchema = z.object({
  mode: z.enum(['EXCLUDE', 'ALLOW_ONLY']),
  squads: z.array(z.string()),
});

export const hostFieldsSchema = z.object({
  uuid: z.string(),
  remark: z.string(),
  address: z.string(),
  port: z.number(),
  isDisabled: z.boolean(),
  isHidden: z.boolean(),
  shuffleHost: z.boolean(),
  inbound: z.object({ configProfileInboundUuid: z.string().nullable() }),
  /** Informational only: it does not determine what `address` resolves to. */
  nodes: z.array(z.string()),
  excludeFromSubscriptionTypes: z.array(z.string()),
  /** Absent before 3.3. Its values are free-form and can hold secrets. */
  mapper: z.record(z.string(), z.unknown()).nullish(),
});

/** 3.4 replaced `excludedInternalSquads` with the `internalSquads` rule; both are parsed into the rule. */
export const hostSchema = z.union([
  hostFieldsSchema.extend({ internalSquads: squadRuleSchema }),
  hostFieldsSchema
    .extend({ excludedInternalSquads: z.array(z.string()) })
    .transform(({ excludedInternalSquads: squads, ...fields }) => ({
      ...fields,
      internalSquads: { mode: 'EXCLUDE' as const, squads },
    })),
]);

export const hostSettingsSchema = z.object({
  ...hostFieldsSchema.pick({
    remark: true,
    address: true,
    port: true,
    isDisabled: true,
    isHidden: true,
    mapper: true,
  }).shape,
  sni: nullableTextSchema,
  host: nullableTextSchema,
  path: nullableTextSchema,
  alpn: nullableTextSchema,
  fingerprint: nullableTextSchema,
  serverDescription: nullableTextSchema,
  securityLayer: z.string(),
  tags: z.array(z.string()),
});

// Unknown fields are kept, since a deleted host is recreated from this. Some hold passwords: never return it.
export const hostRecordSchema = z.looseObject({
  ...hostFieldsSchema.shape,
  ...hostSettingsSchema.shape,
  inbound: z.object({ configProfileUuid: nullableTextSchema, configProfileInboundUuid: nullableTextSchema }),
  overrideSniFromAddress: z.boolean(),
  keepSniBlank: z.boolean(),
  excludedInternalSquads: z.array(z.string()).optional(),
  internalSquads: squadRuleSchema.optional(),
});

export type Host = z.infer<typeof hostSchema>;

export type HostRecord = z.infer<typeof hostRecordSchema>;
export type HostSettings = z.infer<typeof hostSettingsSchema>;

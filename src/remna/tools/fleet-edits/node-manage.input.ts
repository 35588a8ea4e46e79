import { WriteInput } from '../../../plan/index.js';
import { Arg, argType, ToolError } from '../../../toolkit/index.js';
import type { NodeAction } from '../../api/node.repository.js';
import type { NodeEdit } from '../../api/node.schema.js';
import { omitUndefined, PORT_NUMBER, TAG_LIST } from '../../domain/edits/field-edit.js';

const OPTIONAL = { optional: true };
const MULTIPLIER = argType.number({ min: 0, max: 100 });

export class NodeManageInput extends WriteInput {
  @Arg(argType.oneOf(['enable', 'disable', 'restart', 'reset_traffic', 'update', 'create', 'delete']))
  action!: NodeAction;

  @Arg(argType.uuid, OPTIONAL)
  uuid?: string;

  @Arg(argType.uuid, OPTIONAL)
  like?: string;

  @Arg(argType.boolean, OPTIONAL)
  force_restart?: boolean;

  @Arg(argType.text({ min: 3, max: 30 }), OPTIONAL)
  name?: string;

  @Arg(argType.text({ min: 2 }), OPTIONAL)
  address?: string;

  @Arg(PORT_NUMBER, OPTIONAL)
  port?: number;

  @Arg(argType.text({ min: 2, max: 2 }), OPTIONAL)
  country_code?: string;

  @Arg(argType.text({ max: 255 }), { optional: true, nullable: true })
  note?: string | null;

  @Arg(TAG_LIST, OPTIONAL)
  tags?: string[];

  @Arg(argType.boolean, OPTIONAL)
  is_traffic_tracking_active?: boolean;

  @Arg(argType.integer({ min: 0 }), OPTIONAL)
  traffic_limit_bytes?: number;

  @Arg(argType.integer({ min: 0, max: 100 }), OPTIONAL)
  notify_percent?: number;

  @Arg(argType.integer({ min: 1, max: 31 }), OPTIONAL)
  traffic_reset_day?: number;

  @Arg(MULTIPLIER, OPTIONAL)
  consumption_multiplier?: number;

  @Arg(MULTIPLIER, OPTIONAL)
  node_consumption_multiplier?: number;

  @Arg(argType.listOf(argType.uuid, { max: 20 }), OPTIONAL)
  integration_uuids?: string[];

  @Arg(argType.uuid, OPTIONAL)
  config_profile_uuid?: string;

  @Arg(argType.listOf(argType.uuid, { min: 1 }), OPTIONAL)
  active_inbound_uuids?: string[];
}

/** Rejects any argument that the action would ignore. */
export function parseNodeSettings(input: NodeManageInput): NodeEdit {
  const { action, name, address, port, note, tags } = input;
  const settings = omitUndefined({
    name,
    address,
    port,
    note,
    tags,
    countryCode: input.country_code?.toUpperCase(),
    isTrafficTrackingActive: input.is_traffic_tracking_active,
    trafficLimitBytes: input.traffic_limit_bytes,
    notifyPercent: input.notify_percent,
    trafficResetDay: input.traffic_reset_day,
    consumptionMultiplier: requireOneDecimalPlace('consumption_multiplier', input.consumption_multiplier),
    nodeConsumptionMultiplier: requireOneDecimalPlace(
      'node_consumption_multiplier',
      input.node_consumption_multiplier,
    ),
    integrationUuids: requireDistinctUuids('integration_uuids', input.integration_uuids),
    configProfile: parseConfigProfile(input),
  });
  const takesSettings = action === 'create' || action === 'update';
  if (takesSettings !== Object.keys(settings).length > 0)
    throw createInputError(
      takesSettings ? `action=${action} needs settings` : `action=${action} takes no settings`,
    );
  if ((action === 'create') !== (input.uuid === undefined))
    throw createInputError(`action=${action} ${action === 'create' ? 'takes no' : 'needs'} uuid`);
  if (action !== 'create' && input.like) throw createInputError(`action=${action} does not take like`);
  if ((action === 'restart') !== (input.force_restart !== undefined))
    throw createInputError(
      `action=${action} ${action === 'restart' ? 'needs' : 'does not take'} force_restart`,
    );
  if (action === 'create' && !(name && address && (settings.configProfile ?? input.like)))
    throw createInputError(
      'action=create needs name, address, config_profile_uuid and active_inbound_uuids; like replaces the last two',
    );
  return settings;
}

function parseConfigProfile({
  config_profile_uuid: profile,
  active_inbound_uuids,
}: NodeManageInput): NodeEdit['configProfile'] {
  const inbounds = requireDistinctUuids('active_inbound_uuids', active_inbound_uuids);
  if (profile && inbounds) return { activeConfigProfileUuid: profile, activeInbounds: inbounds.toSorted() };
  if (profile || inbounds)
    throw createInputError('config_profile_uuid and active_inbound_uuids must be passed together');
  return undefined;
}

function requireOneDecimalPlace(argumentName: string, value: number | undefined): number | undefined {
  if (value === undefined || Number(value.toFixed(1)) === value) return value;
  throw createInputError(
    `${argumentName}=${value} has more than one decimal place; the panel would round it`,
  );
}

function requireDistinctUuids(argumentName: string, uuids: string[] | undefined): string[] | undefined {
  if (uuids && new Set(uuids).size < uuids.length)
    throw createInputError(`${argumentName} contains a duplicate: ${uuids.join(', ')}`);
  return uuids;
}

function createInputError(message: string): ToolError {
  return new ToolError('invalid_input', message);
}

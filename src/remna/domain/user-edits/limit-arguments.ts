import { formatDateTime } from '../../../common/time.js';
import { parseBoundary, ToolError } from '../../../toolkit/index.js';
import { isPast, type UserFields } from './user-edit.js';

export interface LimitArguments {
  traffic_limit_bytes?: number;
  traffic_limit_strategy?: string;
  expire_at?: string;
  hwid_device_limit?: number;
}

export const LIMIT_ARGUMENTS = [
  'traffic_limit_bytes',
  'traffic_limit_strategy',
  'hwid_device_limit',
] as const;

export function parseLimits(input: LimitArguments): UserFields {
  const expireAt = input.expire_at && formatDateTime(parseBoundary(input.expire_at, 'utc'));
  if (expireAt && isPast(expireAt))
    throw new ToolError(
      'invalid_input',
      `expire_at=${input.expire_at} is in the past, which the panel rejects; disable the user to end access`,
    );
  return {
    trafficLimitBytes: input.traffic_limit_bytes,
    trafficLimitStrategy: input.traffic_limit_strategy,
    hwidDeviceLimit: input.hwid_device_limit,
    expireAt,
  };
}

import { WriteInput } from '../../../plan/index.js';
import { Arg, argType } from '../../../toolkit/index.js';

export const DAY_COUNT = argType.integer({ min: 1, max: 3650 });

export class LimitsInput extends WriteInput {
  @Arg(argType.integer({ min: 0 }), { optional: true, description: '0 is unlimited' })
  traffic_limit_bytes?: number;

  @Arg(argType.oneOf(['NO_RESET', 'DAY', 'WEEK', 'MONTH', 'MONTH_ROLLING']), { optional: true })
  traffic_limit_strategy?: string;

  @Arg(argType.dateTime, { optional: true, description: 'UTC unless it has an offset' })
  expire_at?: string;

  @Arg(argType.integer({ min: 0, max: 100 }), { optional: true, description: '0 is unlimited' })
  hwid_device_limit?: number;

  @Arg(argType.boolean, { optional: true })
  allow_duplicate?: boolean;
}

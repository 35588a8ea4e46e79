import { WriteInput } from '../../../plan/index.js';
import { Arg, argType, ToolError } from '../../../toolkit/index.js';
import {
  ARGUMENTS_BY_ACTION,
  type LifecycleAction,
  type LifecycleRequest,
} from '../../domain/lifecycle/lifecycle-request.js';

const ACTION_ARGUMENT_NAMES = ['user_service_id', 'service_id', 'finish_active', 'auto_bill'] as const;

export class ServiceLifecycleInput extends WriteInput {
  @Arg(argType.id)
  user_id!: number;

  @Arg(argType.oneOf(Object.keys(ARGUMENTS_BY_ACTION)))
  action!: LifecycleAction;

  @Arg(argType.id, { optional: true, description: 'All but give' })
  user_service_id?: number;

  @Arg(argType.id, { optional: true, description: 'Tariff to give or change to' })
  service_id?: number;

  @Arg(argType.oneOf([0, 1]), { optional: true, description: 'change_plan: 1 now, 0 at expiry' })
  finish_active?: number;

  @Arg(argType.oneOf([0, 1]), { optional: true })
  auto_bill?: number;

  @Arg(argType.boolean, { optional: true })
  allow_duplicate?: boolean;
}

export function parseLifecycleRequest(input: ServiceLifecycleInput): LifecycleRequest {
  const required: readonly string[] = ARGUMENTS_BY_ACTION[input.action];
  for (const name of ACTION_ARGUMENT_NAMES) {
    if (required.includes(name) === (input[name] !== undefined)) continue;
    throw new ToolError(
      'invalid_input',
      `action=${input.action} ${required.includes(name) ? 'needs' : 'does not take'} ${name}`,
    );
  }
  return input as LifecycleRequest;
}

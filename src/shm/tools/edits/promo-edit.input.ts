import { WriteInput } from '../../../plan/index.js';
import { Arg, argType, requireExactlyOne } from '../../../toolkit/index.js';
import { type ActionArguments, requireActionArguments } from '../../domain/require-arguments.js';
import { requireWholeCents } from '../../domain/require-cents.js';

const OPTIONAL = { optional: true };
const ACTIONS = ['create', 'update', 'disable', 'enable', 'discount'] as const;

export class PromoEditInput extends WriteInput {
  @Arg(argType.oneOf(ACTIONS))
  action!: (typeof ACTIONS)[number];

  @Arg(argType.omitConstraints(argType.text({ max: 32 })), OPTIONAL)
  template_id?: string;

  @Arg(argType.omitConstraints(argType.text({ max: 32 })), OPTIONAL)
  code?: string;

  @Arg(argType.omitConstraints(argType.integer({ min: 1, max: 100 })), {
    ...OPTIONAL,
    description: 'Single-use codes',
  })
  count?: number;

  @Arg(argType.omitConstraints(argType.integer({ min: 1, max: 1_000_000 })), {
    ...OPTIONAL,
    description: 'Of a reusable code',
  })
  uses?: number;

  @Arg(argType.omitConstraints(argType.number({ min: 0.01, max: 99_999_999 })), OPTIONAL)
  amount?: number;

  @Arg(argType.dateTime, OPTIONAL)
  expire?: string;

  @Arg(argType.omitConstraints(argType.id), { ...OPTIONAL, description: 'Personal code or discount' })
  shm_user_id?: number;

  @Arg(argType.omitConstraints(argType.integer({ min: 0, max: 100 })), OPTIONAL)
  percent?: number;
}

export function validatePromoInput(input: PromoEditInput): void {
  requireActionArguments(input, getActionArguments(input));
  requireWholeCents('amount', input.amount);
  if (input.action === 'update' || input.action === 'disable')
    requireExactlyOne(input, 'code', 'shm_user_id');
}

function getActionArguments({
  action,
  shm_user_id,
  count = 1,
}: PromoEditInput): ActionArguments<PromoEditInput> {
  const isPersonal = shm_user_id !== undefined;
  switch (action) {
    case 'create': {
      const naming = count > 1 ? (['count'] as const) : (['count', 'code', 'uses'] as const);
      return {
        required: ['template_id'],
        optional: ['amount', 'expire', 'shm_user_id', ...(isPersonal ? [] : naming)],
      };
    }
    case 'update':
      return {
        required: [],
        optional: ['code', 'shm_user_id', 'expire', ...(isPersonal ? [] : (['uses'] as const))],
      };
    case 'disable':
      return { required: [], optional: ['code', 'shm_user_id'] };
    case 'enable':
      return { required: ['code'] };
    case 'discount':
      return { required: ['shm_user_id', 'percent'] };
  }
}

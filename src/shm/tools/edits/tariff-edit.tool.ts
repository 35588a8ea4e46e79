import { Decimal } from 'decimal.js';
import {
  type Attempt,
  type VerificationResult,
  WRITE_OUTPUT,
  WriteInput,
  WriteTool,
} from '../../../plan/index.js';
import { Arg, argType, Tool, type ToolCall, ToolError } from '../../../toolkit/index.js';
import { CREATE_TARIFF, type NewTariff, UPDATE_TARIFF } from '../../api/tariff-edit.repository.js';
import { type ActionArguments, requireActionArguments } from '../../domain/require-arguments.js';
import { requireWholeCents } from '../../domain/require-cents.js';
import type { TariffChange, TariffDraft } from '../../domain/tariffs/tariff-change.js';
import { TariffDraftService } from '../../domain/tariffs/tariff-draft.service.js';
import { TariffWriteService } from '../../domain/tariffs/tariff-write.service.js';

const OPTIONAL = { optional: true };
const ACTIONS = ['create', 'update', 'retire'] as const;

// The limits are those of SHM's columns.
class TariffEditInput extends WriteInput {
  @Arg(argType.oneOf(ACTIONS))
  action!: (typeof ACTIONS)[number];

  @Arg(argType.omitConstraints(argType.id), OPTIONAL)
  service_id?: number;

  @Arg(argType.omitConstraints(argType.id), { ...OPTIONAL, description: 'Tariff to copy' })
  like?: number;

  @Arg(argType.omitConstraints(argType.text({ max: 64 })), OPTIONAL)
  name?: string;

  @Arg(argType.omitConstraints(argType.text({ max: 255 })), OPTIONAL)
  descr?: string;

  @Arg(argType.omitConstraints(argType.number({ min: 0, max: 99_999_999 })), OPTIONAL)
  cost?: number;

  @Arg(argType.omitConstraints(argType.number({ min: 0.0001, max: 120 })), {
    ...OPTIONAL,
    description: 'Months; 0.07 is 7 days',
  })
  period?: number;

  @Arg(argType.boolean, OPTIONAL)
  allow_to_order?: boolean;
}

const ARGUMENTS_BY_ACTION: Record<TariffEditInput['action'], ActionArguments<TariffEditInput>> = {
  create: { required: ['like', 'name', 'cost'], optional: ['period', 'descr', 'allow_to_order'] },
  update: { required: ['service_id'], optional: ['name', 'cost', 'period', 'descr', 'allow_to_order'] },
  retire: { required: ['service_id'] },
};

@Tool({
  name: 'tariff_edit',
  description: 'Plan a tariff change. Existing customers keep their price.',
  input: TariffEditInput,
  output: WRITE_OUTPUT,
  backends: ['shm'],
  toolset: 'care',
  access: 'rw',
})
export class TariffEditTool extends WriteTool<TariffEditInput, TariffChange, void, NewTariff | undefined> {
  readonly writes = [CREATE_TARIFF, UPDATE_TARIFF];

  constructor(
    private readonly drafts: TariffDraftService,
    private readonly writer: TariffWriteService,
  ) {
    super();
  }

  async draftChange(input: TariffEditInput, call: ToolCall): Promise<TariffDraft> {
    const { action, service_id = 0, like = 0, name, descr, cost, period, allow_to_order } = input;
    requireActionArguments(input, ARGUMENTS_BY_ACTION[action]);
    requireWholeCents('cost', cost);
    if (period !== undefined && new Decimal(period).decimalPlaces() > 4)
      throw new ToolError('invalid_input', `period=${period} must have the form months.DDHH`);
    if (action === 'retire') return this.drafts.draftRetirement(call, service_id);
    const fields = {
      name,
      descr,
      cost,
      period,
      allow_to_order: allow_to_order === undefined ? undefined : Number(allow_to_order),
    };
    if (action === 'create') return this.drafts.draftCreation(call, like, fields);
    return this.drafts.draftUpdate(call, service_id, fields);
  }

  performWrite({ change }: Attempt<TariffChange>, row: NewTariff | undefined): Promise<void> {
    return this.writer.sendChange(change, row);
  }

  verifyWrite({ change }: Attempt<TariffChange>): Promise<VerificationResult> {
    return this.writer.verifyChange(change);
  }

  draftUndo({ change }: Attempt<TariffChange>, call: ToolCall): Promise<TariffDraft> {
    return this.drafts.draftUndo(call, change);
  }
}

import { Arg, argType } from '../../toolkit/index.js';

export class PlanIdInput {
  @Arg(argType.uuid)
  plan_id!: string;
}

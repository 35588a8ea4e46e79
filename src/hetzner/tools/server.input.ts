import { WriteInput } from '../../plan/index.js';
import { Arg, argType } from '../../toolkit/index.js';

export class ServerWriteInput extends WriteInput {
  @Arg(argType.strictId)
  id!: number;
}

export class ServerSelectorInput {
  @Arg(argType.strictId, { optional: true })
  id?: number;

  @Arg(argType.text(), { optional: true })
  name?: string;
}

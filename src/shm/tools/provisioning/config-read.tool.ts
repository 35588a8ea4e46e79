import { isEqual } from 'es-toolkit';
import * as z from 'zod';
import { Arg, argType, Tool, type ToolCall, type ToolHandler } from '../../../toolkit/index.js';
import { CONFIG_NAMES, type ConfigName, ConfigRepository } from '../../api/config.repository.js';
import { OperatorTextScrubber } from '../../domain/operator-text.scrubber.js';

class ConfigReadInput {
  @Arg(argType.oneOf(CONFIG_NAMES))
  name!: ConfigName;
}

const OUTPUT = z.lazy(() =>
  z.object({
    name: z.enum(CONFIG_NAMES),
    found: z.boolean(),
    value: z.unknown().describe('Operator-defined JSON'),
  }),
);

@Tool({
  name: 'config_read',
  description: 'One SHM configuration key, with secrets masked.',
  input: ConfigReadInput,
  output: OUTPUT,
  backends: ['shm'],
  toolset: 'provisioning',
})
export class ConfigReadTool implements ToolHandler<ConfigReadInput> {
  constructor(
    private readonly config: ConfigRepository,
    private readonly scrubber: OperatorTextScrubber,
  ) {}

  async handleCall({ name }: ConfigReadInput, call: ToolCall): Promise<z.infer<typeof OUTPUT>> {
    const stored = await this.config.getValue(name);
    const value = this.scrubber.maskJson(stored);
    if (stored === null)
      call.addWarning('empty_or_absent', `name=${name} is absent or empty; SHM returns the same for both.`);
    if (!isEqual(value, stored))
      call.addWarning('masked', 'Some values are masked. A masked value may also be an empty one.');
    return { name, found: stored !== null, value };
  }
}

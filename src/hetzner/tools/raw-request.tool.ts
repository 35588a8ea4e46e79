import * as z from 'zod';
import { WRITE_OUTPUT, WriteInput } from '../../plan/index.js';
import { Arg, argType, Tool, type ToolCall, ToolError, type ToolHandler } from '../../toolkit/index.js';
import { ToolExecutor } from '../../toolkit/tool-executor.js';
import { OPERATION_RESULT } from '../api/operation.repository.js';
import { matchPath } from '../domain/operations/match-path.js';
import { HETZNER_TOOL } from '../domain/operations/tool-defaults.js';

class RawRequestInput extends WriteInput {
  @Arg(argType.oneOf(['GET', 'POST', 'PUT', 'PATCH', 'DELETE']))
  method!: string;

  @Arg(argType.text(), { description: 'Such as /volumes/42' })
  path!: string;

  @Arg(argType.jsonObject, { optional: true })
  query?: object;

  @Arg(argType.jsonObject, { optional: true })
  body?: object;
}

const OUTPUT = z.lazy(() => z.union([OPERATION_RESULT, WRITE_OUTPUT]));

/** Available in `ro` mode for GET requests. Each call is authorised as the operation's named tool. */
@Tool({
  ...HETZNER_TOOL,
  name: 'hcloud_raw_request',
  description: 'Call any operation from hcloud_find_operation. GET reads; other methods only make a plan.',
  input: RawRequestInput,
  output: OUTPUT,
  riskLabel: 'high',
})
export class RawRequestTool implements ToolHandler<RawRequestInput> {
  constructor(private readonly executor: ToolExecutor) {}

  async handleCall(
    { method, path, query = {}, body, plan_id }: RawRequestInput,
    call: ToolCall,
  ): Promise<z.infer<typeof OUTPUT>> {
    const { operation, params } = matchPath(method, path);
    const reservedName = [...operation.pathArguments, 'body', 'plan_id'].find((name) => name in query);
    if (reservedName)
      throw new ToolError(
        'invalid_input',
        `${reservedName} does not belong in query for ${operation.endpoint}`,
      );
    const isBodyOmitted = !operation.details.properties.body && Object.keys(body ?? {}).length === 0;
    const result = await this.executor.delegateCall(call, operation.tool, {
      ...query,
      ...params,
      ...(!isBodyOmitted && { body }),
      ...(plan_id && { plan_id }),
    });
    return result as z.infer<typeof OUTPUT>;
  }
}

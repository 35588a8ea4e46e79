import * as z from 'zod';
import { Arg, argType, Tool, type ToolCall, type ToolHandler } from '../../toolkit/index.js';
import { ToolAccess } from '../../toolkit/tool-access.js';
import { describeArguments, describeOperation } from '../domain/operations/operation-description.js';
import { searchOperations } from '../domain/operations/operation-search.js';
import { HETZNER_TOOL } from '../domain/operations/tool-defaults.js';

class FindOperationInput {
  @Arg(argType.text({ max: 200 }), { description: 'Keywords, such as "resize a volume"' })
  query!: string;

  @Arg(argType.limit(10))
  limit: number = 5;
}

const OUTPUT = z.lazy(() =>
  z.object({
    matches: z.number(),
    operations: z.array(
      z.object({
        tool: z.string(),
        method: z.string(),
        path: z.string(),
        summary: z.string(),
        allowed: z.boolean(),
        deprecated: z.literal(true).optional(),
        arguments: z.array(z.string()),
      }),
    ),
  }),
);

@Tool({
  ...HETZNER_TOOL,
  name: 'hcloud_find_operation',
  description:
    "Search Hetzner's API (volumes, IPs, firewalls, DNS, load balancers...) for hcloud_raw_request's arguments.",
  input: FindOperationInput,
  output: OUTPUT,
})
export class FindOperationTool implements ToolHandler<FindOperationInput> {
  constructor(private readonly access: ToolAccess) {}

  async handleCall({ query, limit }: FindOperationInput, call: ToolCall): Promise<z.infer<typeof OUTPUT>> {
    const matches = await searchOperations(query);
    const operations = matches.slice(0, limit).map((operation) => ({
      tool: operation.tool,
      method: operation.method,
      path: operation.path,
      summary: describeOperation(operation),
      allowed: this.access.isAllowed(call.caller, operation.tool),
      deprecated: operation.details.deprecated,
      arguments: describeArguments(operation),
    }));
    if (operations.some(({ allowed }) => !allowed))
      call.addWarning(
        'not_allowed',
        'Operations with allowed=false are disabled by the mode or a deny list.',
      );
    return { matches: matches.length, operations };
  }
}

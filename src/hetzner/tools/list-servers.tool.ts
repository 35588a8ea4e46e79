import * as z from 'zod';
import { Arg, argType, markPageable, Tool, type ToolCall, type ToolHandler } from '../../toolkit/index.js';
import { LIST_METADATA } from '../api/hetzner.client.js';
import { type HetznerServer, HetznerServerRepository, SERVER } from '../api/server.repository.js';
import { PER_PAGE } from '../domain/operations/operation-input.js';
import { HETZNER_TOOL } from '../domain/operations/tool-defaults.js';
import { declareWrapper } from '../domain/operations/wrapper-operations.js';

class ListServersInput {
  @Arg(argType.text(), { optional: true })
  name_contains?: string;

  @Arg(argType.text(), { optional: true })
  label_selector?: string;

  @Arg(argType.oneOf(['id', 'name', 'created'].flatMap((field) => [field, `${field}:asc`, `${field}:desc`])))
  sort: string = 'name';

  @Arg(argType.strictId, { optional: true })
  page?: number;

  @Arg(PER_PAGE, { optional: true })
  per_page?: number;
}

const SERVER_SUMMARY = z.lazy(() =>
  SERVER.pick({ id: true, name: true, status: true, labels: true, created: true }).extend({
    server_type: SERVER.shape.server_type.pick({ name: true }),
    location: SERVER.shape.location.pick({ name: true }),
    public_net: SERVER.shape.public_net.pick({ ipv4: true, ipv6: true }),
  }),
);

const OUTPUT = z.lazy(() =>
  LIST_METADATA.unwrap().extend({ servers: markPageable(z.array(SERVER_SUMMARY)) }),
);

@Tool({
  ...HETZNER_TOOL,
  ...declareWrapper('hcloud_list_servers'),
  description: 'List Hetzner servers with status, type, location, addresses and abuse blocks.',
  input: ListServersInput,
  output: OUTPUT,
})
export class ListServersTool implements ToolHandler<ListServersInput> {
  constructor(private readonly servers: HetznerServerRepository) {}

  async handleCall(
    { name_contains = '', ...query }: ListServersInput,
    call: ToolCall,
  ): Promise<z.infer<typeof OUTPUT>> {
    const { rows, ...paging } = await this.servers.listServers(query);
    if (name_contains && paging.truncated)
      call.addWarning(
        'search_incomplete',
        'Only the pages read were searched; continue from pagination.next_page.',
      );
    const matches = rows.filter(({ name }) => name.toLowerCase().includes(name_contains.toLowerCase()));
    return { returned: matches.length, ...paging, servers: matches.map(toServerSummary) };
  }
}

function toServerSummary({
  id,
  name,
  status,
  server_type,
  location,
  public_net: { ipv4, ipv6 },
  labels,
  created,
}: HetznerServer): z.infer<typeof SERVER_SUMMARY> {
  return {
    id,
    name,
    status,
    server_type: { name: server_type.name },
    location: { name: location.name },
    public_net: { ipv4, ipv6 },
    labels,
    created,
  };
}

import * as z from 'zod';
import { Arg, argType, createListingSchema, toListing, Tool, type ToolCall } from '../../../toolkit/index.js';
import { IncidentReader } from '../incidents/incident-reader.js';
import { INCIDENT_VIEW, type IncidentView } from '../incidents/incident.schema.js';
import { Monitor } from '../monitor.js';

class IncidentListInput {
  @Arg(argType.oneOf(['open', 'resolved']))
  state: IncidentView['state'] = 'open';

  @Arg(argType.offset)
  offset = 0;
}

const PAGE_SIZE = 20;

const OUTPUT = z.lazy(() =>
  z.object({ last_checked_at: z.string().nullable(), incidents: createListingSchema(INCIDENT_VIEW) }),
);

@Tool({
  name: 'incident_list',
  description: "The monitor's incidents, with evidence, timeline and next call.",
  input: IncidentListInput,
  output: OUTPUT,
  backends: [['shm', 'remna', 'hetzner']],
  toolset: 'monitoring',
})
export class IncidentListTool {
  constructor(
    private readonly incidents: IncidentReader,
    private readonly monitor: Monitor,
  ) {}

  async handleCall({ state, offset }: IncidentListInput, call: ToolCall): Promise<z.infer<typeof OUTPUT>> {
    const pageRequest = { limit: PAGE_SIZE, offset };
    return {
      last_checked_at: await this.monitor.describeLastCycle(call),
      incidents: toListing(await this.incidents.listIncidents(state, pageRequest, call), pageRequest),
    };
  }
}

import * as z from 'zod';
import { Arg, argType, Tool, type ToolCall, ToolError } from '../../../toolkit/index.js';
import { IncidentReader } from '../incidents/incident-reader.js';
import { type IncidentUpdate, IncidentUpdater, MAX_SILENCE_HOURS } from '../incidents/incident-updater.js';
import { INCIDENT_VIEW } from '../incidents/incident.schema.js';

class IncidentUpdateInput {
  @Arg(argType.uuid)
  incident_id!: string;

  @Arg(argType.oneOf(['acknowledge', 'silence']))
  action!: IncidentUpdate['action'];

  @Arg(argType.number({ min: 0, max: MAX_SILENCE_HOURS }), { optional: true })
  hours?: number;
}

const OUTPUT = z.lazy(() => z.object({ incident: INCIDENT_VIEW }));

@Tool({
  name: 'incident_update',
  description: 'Acknowledge an incident, or silence its alerts for hours (0 ends that), without a plan.',
  input: IncidentUpdateInput,
  output: OUTPUT,
  backends: [['shm', 'remna', 'hetzner']],
  toolset: 'monitoring',
  access: 'rw',
  riskLabel: 'low',
})
export class IncidentUpdateTool {
  constructor(
    private readonly updater: IncidentUpdater,
    private readonly incidents: IncidentReader,
  ) {}

  async handleCall(input: IncidentUpdateInput, call: ToolCall): Promise<z.infer<typeof OUTPUT>> {
    const incident = await this.updater.updateIncident(input.incident_id, toUpdate(input), call.caller);
    const toView = await this.incidents.createViewMapper(call);
    return { incident: toView(incident) };
  }
}

function toUpdate({ action, hours }: IncidentUpdateInput): IncidentUpdate {
  if (action === 'silence' && hours !== undefined) return { action, hours };
  if (action === 'acknowledge' && hours === undefined) return { action };
  throw new ToolError(
    'invalid_input',
    `hours is required with action=silence, and only with it: action=${action}, hours=${hours}`,
  );
}

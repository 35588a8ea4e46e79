import { Injectable } from '@nestjs/common';
import { paginateRows, type ToolCall, ToolError } from '../../../toolkit/index.js';
import { ToolAccess } from '../../../toolkit/tool-access.js';
import type { Page, PageRequest } from '../../../upstream/page.js';
import { toIncidentView } from './incident-view.js';
import { type Incident, sortIncidents } from './incident.js';
import { IncidentRepository } from './incident.repository.js';
import type { IncidentView } from './incident.schema.js';
import { SilenceService } from './silence.service.js';

@Injectable()
export class IncidentReader {
  constructor(
    private readonly incidents: IncidentRepository,
    private readonly silences: SilenceService,
    private readonly access: ToolAccess,
  ) {}

  async listIncidents(
    state: IncidentView['state'],
    pageRequest: PageRequest,
    call: ToolCall,
  ): Promise<Page<IncidentView>> {
    const { rows, total } =
      state === 'resolved'
        ? await this.incidents.listResolved(pageRequest)
        : paginateRows(sortIncidents(await this.incidents.listByStates(['open'])), pageRequest);
    return { rows: rows.map(await this.createViewMapper(call)), total };
  }

  async requireIncident(id: string): Promise<Incident> {
    const incident = await this.incidents.findIncident(id);
    if (!incident) throw new ToolError('target_not_found', `No incident has incident_id=${id}`);
    return incident;
  }

  async createViewMapper({ caller }: ToolCall): Promise<(incident: Incident) => IncidentView> {
    const getSilenceEnd = await this.silences.readSilences();
    return (incident) =>
      toIncidentView(incident, getSilenceEnd(incident), (tool) => this.access.isAllowed(caller, tool));
  }
}

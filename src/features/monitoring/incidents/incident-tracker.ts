import { Injectable, Logger } from '@nestjs/common';
import { uniqBy } from 'es-toolkit';
import { type Audience, Redactor } from '../../../redaction/redactor.js';
import { REDACTED } from '../../../redaction/secret-patterns.js';
import { Store } from '../../../store/store.js';
import type { CheckResult } from '../checks/check-runner.js';
import { type Finding, MAX_EXAMPLES } from '../finding.js';
import { getVerdict, listIncidentFindings } from './check-verdicts.js';
import { type IncidentEvent, IncidentHooks } from './incident-hooks.js';
import { applyVerdicts, createIncident, type Verdict } from './incident-transitions.js';
import { appendEvent, type Incident } from './incident.js';
import { IncidentRepository } from './incident.repository.js';
import { SilenceService } from './silence.service.js';

/** Evidence leaves in alerts. It has ids only, apart from upstream error texts, which can quote a customer. */
const EVIDENCE_AUDIENCE: Audience = { personal: true, internal: false, marker: REDACTED };

/** Turns the results of checks into incidents. */
@Injectable()
export class IncidentTracker {
  private readonly logger = new Logger(IncidentTracker.name);

  constructor(
    private readonly store: Store,
    private readonly incidents: IncidentRepository,
    private readonly silences: SilenceService,
    private readonly hooks: IncidentHooks,
    private readonly redactor: Redactor,
  ) {}

  recordResults(results: CheckResult[]): Promise<void> {
    const reports = results.map((result) => ({
      result,
      findings: listIncidentFindings(result).map((finding) => this.redactEvidence(finding)),
    }));
    return this.incidents.runWithLock(async () => {
      const incidents = await this.listOrCreateIncidents(reports.flatMap(({ findings }) => findings));
      const getSilenceEnd = await this.silences.readSilences();
      for (const incident of incidents) {
        const verdicts = reports.map(({ result, findings }): [string, Verdict] => [
          result.name,
          getVerdict(result, findings, incident.resource),
        ]);
        await this.updateIncident(incident, new Map(verdicts), getSilenceEnd);
      }
    });
  }

  private async listOrCreateIncidents(findings: Finding[]): Promise<Incident[]> {
    const incidents = await this.incidents.listByStates(['pending', 'open']);
    const knownIds = new Set(incidents.map(({ resource }) => resource.id));
    for (const finding of uniqBy(findings, ({ resource }) => resource.id)) {
      if (knownIds.has(finding.resource.id)) continue;
      const incident = createIncident(finding);
      // A backdated outage must not overlap the previous one, which may have been compensated.
      const startedAtMs = Math.max(
        incident.startedAtMs,
        await this.incidents.findLastEnd(finding.resource.id),
      );
      incidents.push({ ...incident, startedAtMs });
    }
    return incidents;
  }

  private async updateIncident(
    incident: Incident,
    verdicts: Map<string, Verdict>,
    getSilenceEnd: (incident: Incident) => number | undefined,
  ): Promise<void> {
    const previousDocument = JSON.stringify(incident);
    const transition = applyVerdicts(incident, verdicts);
    // After the verdicts, which can change the incident's causes.
    const isSilenced = getSilenceEnd(incident) !== undefined || isRecoveringFromSilence(incident);
    const type = transition ?? detectSilenceEnd(incident, isSilenced);
    incident.wasSilenced = isSilenced;
    if (JSON.stringify(incident) === previousDocument) return;
    await this.store.runFencedTransaction(async (transaction) => {
      if (incident.state === 'pending' && Object.keys(incident.observations).length === 0)
        return this.incidents.deleteIncident(incident, transaction);
      await this.incidents.saveIncident(incident, transaction);
      if (type) await this.hooks.notifyListeners({ type, incident, isSilenced }, transaction);
    });
    const { id, resource, findings } = incident;
    if (type)
      this.logger.warn({ msg: `incident ${type}`, id, resource: resource.id, kind: findings[0].kind });
  }

  private redactEvidence(finding: Finding): Finding {
    const examples = this.redactor.redactValue(finding.examples.slice(0, MAX_EXAMPLES), EVIDENCE_AUDIENCE);
    return { ...finding, examples: examples as Finding['examples'] };
  }
}

/** A silence that ends with the repair, as a maintenance's does, ends before the checks have passed twice. */
function isRecoveringFromSilence({ wasSilenced = false, observations }: Incident): boolean {
  return wasSilenced && Object.values(observations).every(({ successCount }) => successCount > 0);
}

function detectSilenceEnd(incident: Incident, isSilenced: boolean): IncidentEvent['type'] | undefined {
  if (incident.state !== 'open' || !incident.wasSilenced || isSilenced) return undefined;
  appendEvent(incident, 'silence_ended');
  return 'silence_ended';
}

import { Injectable } from '@nestjs/common';
import { EventRepository } from '../../../shm/api/event.repository.js';
import { type Service, ServiceRepository } from '../../../shm/api/service.repository.js';
import { TaskRepository, type Task } from '../../../shm/api/task.repository.js';
import { getBundleId } from '../../../shm/domain/installation/category-rules.js';
import type { ReadContext } from '../../../toolkit/index.js';
import { ServiceLinkResolver } from '../../identity/link/service-link-resolver.js';
import type { BillingCause } from './billing-cause.js';
import { type ServiceEvidence, classifyProvisioning } from './classification.js';
import type { Connectivity } from './connectivity-checker.js';
import { addDiagnosisWarnings } from './diagnosis-warnings.js';
import { LateExpiryChecker } from './late-expiry-checker.js';
import { selectProvisioningTasks } from './tasks.js';
import { VerdictConfirmer } from './verdict-confirmer.js';
import type { Verdict } from './verdicts.js';

export const DEFAULT_STUCK_MINUTES = 15;

export interface DiagnosisRequest {
  userId: number;
  userServiceId?: number;
  stuckMinutes?: number;
  /** SHM has no index on its history, so by default it is read only to explain a fault. */
  alwaysReadHistory?: boolean;
}

export interface ServiceDiagnosis extends ServiceEvidence {
  verdict: Verdict;
  /** For an active service without an account: whether SHM has a CREATE event to run again. */
  hasCreateEvent?: boolean;
  /** Added by `ClientDiagnoser` for an inactive service. */
  billing?: BillingCause;
  /** Added by `ClientDiagnoser` for a correctly provisioned service. */
  connectivity?: Connectivity;
}

export interface ProvisioningDiagnosis {
  /** Undefined when the services could not be read. */
  diagnosed: ServiceDiagnosis[] | undefined;
  queue: Task[] | undefined;
  history: Task[] | undefined;
}

const HISTORY_INDEPENDENT_VERDICTS = new Set<Verdict>(['ok', 'service_inactive']);

/** Diagnoses each of a client's services from its status, tasks, stored link and panel account. */
@Injectable()
export class ProvisioningDiagnoser {
  constructor(
    private readonly services: ServiceRepository,
    private readonly spool: TaskRepository,
    private readonly links: ServiceLinkResolver,
    private readonly events: EventRepository,
    private readonly verdictConfirmer: VerdictConfirmer,
    private readonly lateExpiryChecker: LateExpiryChecker,
  ) {}

  async diagnoseServices(context: ReadContext, request: DiagnosisRequest): Promise<ProvisioningDiagnosis> {
    const { userId, userServiceId, stuckMinutes = DEFAULT_STUCK_MINUTES } = request;
    const readHistory = async (): Promise<Task[] | undefined> =>
      (await context.readSource('past attempts', this.spool.listHistoryByClientId(userId))).value;
    const [links, { value: queue }, earlyHistory] = await Promise.all([
      context
        .readSource('services', this.services.listByClientId(userId))
        .then(({ value }) => value && this.links.resolveLinks(context, selectServices(value, userServiceId))),
      context.readSource('queued tasks', this.spool.listQueuedByClientId(userId)),
      request.alwaysReadHistory ? readHistory() : undefined,
    ]);
    if (!links) return { diagnosed: undefined, queue, history: earlyHistory };

    const buildEvidence = (history: Task[] | undefined): ServiceEvidence[] =>
      links.map((link) => ({
        ...link,
        queue: queue && selectProvisioningTasks(link.service.user_service_id, queue),
        history: history && selectProvisioningTasks(link.service.user_service_id, history),
      }));
    const isHistorySettled =
      request.alwaysReadHistory ||
      buildEvidence(undefined).every((each) =>
        HISTORY_INDEPENDENT_VERDICTS.has(classifyProvisioning(each, stuckMinutes)),
      );
    const history = isHistorySettled ? earlyHistory : await readHistory();

    const allEvidence = buildEvidence(history);
    const classified = await Promise.all(
      allEvidence.map(async (evidence) => ({
        ...evidence,
        verdict: await this.verdictConfirmer.confirmVerdict(
          context,
          classifyProvisioning(evidence, stuckMinutes),
          evidence,
          allEvidence,
        ),
        hasCreateEvent: await this.hasCreateEvent(context, evidence),
      })),
    );
    const diagnosed = classified.filter(
      ({ service }) => userServiceId === undefined || service.user_service_id === userServiceId,
    );
    for (const each of diagnosed) {
      addDiagnosisWarnings(context, each);
      if (each.verdict === 'ok') await this.lateExpiryChecker.warnOfLateExpiry(context, each);
    }
    return { diagnosed, queue, history };
  }

  private async hasCreateEvent(
    context: ReadContext,
    { service, accounts }: ServiceEvidence,
  ): Promise<boolean | undefined> {
    if (service.status !== 'ACTIVE' || accounts?.length !== 0) return undefined;
    return (
      await context.readSource(
        'whether the tariff is provisioned',
        this.events.hasCreateEvent(service.category),
      )
    ).value;
  }
}

/** Includes the bundle of `userServiceId`, since the account may belong to another of its services. */
function selectServices(services: Service[], userServiceId: number | undefined): Service[] {
  if (userServiceId === undefined) return services.filter(({ status }) => status !== 'REMOVED');
  const requestedService = services.find(({ user_service_id }) => user_service_id === userServiceId);
  return requestedService
    ? services.filter((service) => getBundleId(service) === getBundleId(requestedService))
    : [];
}

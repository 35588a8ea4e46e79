import { Injectable } from '@nestjs/common';
import { attemptAsync, once } from 'es-toolkit';
import type { Client } from '../../../shm/api/client.repository.js';
import { type Payment, PaymentRepository } from '../../../shm/api/payment.repository.js';
import { BillingSnapshotService } from '../../../shm/domain/billing/billing-snapshot.service.js';
import { ReadContext } from '../../../toolkit/index.js';
import { ClientFinder } from '../../identity/lookup/client-finder.js';
import { determineBillingCause } from './billing-cause.js';
import { type ClientEvidence, describeClient, describeUnresolvedIdentity } from './client-diagnosis-views.js';
import type { ClientDiagnosis } from './client-diagnosis.schema.js';
import { selectClientVerdict } from './client-verdict.js';
import { ConnectivityChecker, type ConnectivityOptions } from './connectivity-checker.js';
import { RECENT_PAYMENT_COUNT, warnOfDuplicatePayments } from './payment-findings.js';
import { ProvisioningDiagnoser, type ServiceDiagnosis } from './provisioning-diagnoser.js';

/** Diagnoses the client that an identifier matches: billing, provisioning and connectivity. */
@Injectable()
export class ClientDiagnoser {
  constructor(
    private readonly finder: ClientFinder,
    private readonly provisioningDiagnoser: ProvisioningDiagnoser,
    private readonly connectivityChecker: ConnectivityChecker,
    private readonly payments: PaymentRepository,
    private readonly snapshots: BillingSnapshotService,
  ) {}

  async diagnoseClient(
    context: ReadContext,
    query: string,
    options: ConnectivityOptions,
  ): Promise<ClientDiagnosis> {
    // Excluding a second match scans SHM's clients, so the evidence for the indexed match is read concurrently.
    const prefetchContext = new ReadContext();
    const prefetch = attemptAsync(async () => {
      const client = context.customer ? undefined : await this.finder.findClientByLogin(query);
      return (
        client && {
          client,
          evidence: attemptAsync(() => this.collectEvidence(prefetchContext, client, options)),
        }
      );
    });

    const identification = await this.finder.identifyClient(context, query);
    const [match] = identification.matches;
    if (!match?.matchedBy || identification.total > 1) return describeUnresolvedIdentity(identification);
    if (!identification.complete)
      context.addWarning(
        'identity_partial',
        'Not every source could be searched, so another client may match too.',
      );

    const [, prefetched] = await prefetch;
    const [, evidence] = prefetched?.client.user_id === match.client.user_id ? await prefetched.evidence : [];
    if (!evidence) return describeClient(match, await this.collectEvidence(context, match.client, options));
    context.warnings.push(...prefetchContext.warnings);
    context.degraded.push(...prefetchContext.degraded);
    return describeClient(match, evidence);
  }

  private async collectEvidence(
    context: ReadContext,
    client: Client,
    options: ConnectivityOptions,
  ): Promise<ClientEvidence> {
    const [diagnoses, { value: payments }] = await Promise.all([
      this.diagnoseServices(context, client, options),
      context.readSource(
        'the last payment',
        this.payments.listByClientId(client.user_id, { limit: RECENT_PAYMENT_COUNT }),
      ),
    ]);
    const services = diagnoses?.map((diagnosis): ServiceDiagnosis =>
      isPaymentUnapplied(diagnosis, diagnoses, payments?.rows[0])
        ? { ...diagnosis, verdict: 'payment_not_applied' }
        : diagnosis,
    );
    const verdict = services ? selectClientVerdict(context, services) : 'indeterminate';
    warnOfDuplicatePayments(context, payments?.rows);
    // The remedies for the last two would undo a ban.
    const isBlockDecisive =
      client.block && ['ok', 'panel_user_disabled', 'payment_not_applied'].includes(verdict);
    return { verdict: isBlockDecisive ? 'client_blocked' : verdict, services, payments };
  }

  private async diagnoseServices(
    context: ReadContext,
    client: Client,
    options: ConnectivityOptions,
  ): Promise<ServiceDiagnosis[] | undefined> {
    const readSnapshot = once(() =>
      context.readSource('the billing state', this.snapshots.loadSnapshot(client.user_id)),
    );
    const extendDiagnosis = async (diagnosis: ServiceDiagnosis): Promise<ServiceDiagnosis> => {
      const { verdict, service, accounts: [account] = [] } = diagnosis;
      if (verdict === 'service_inactive')
        return { ...diagnosis, billing: determineBillingCause(service, (await readSnapshot()).value) };
      if (verdict !== 'ok' || !account) return diagnosis;
      const connectivity = await this.connectivityChecker.checkConnectivity(context, account, options);
      return { ...diagnosis, verdict: connectivity.verdict, connectivity };
    };
    const { diagnosed } = await this.provisioningDiagnoser.diagnoseServices(context, {
      userId: client.user_id,
    });
    return diagnosed && Promise.all(diagnosed.map(extendDiagnosis));
  }
}

/** `auto_bill` off means a deliberate stop, unless the client has paid since and has no active service. */
function isPaymentUnapplied(
  { service, billing }: ServiceDiagnosis,
  diagnoses: ServiceDiagnosis[],
  lastPayment: Payment | undefined,
): boolean {
  if (billing?.shortfall !== 0 || !billing.due) return false;
  const hasPaidSince =
    lastPayment !== undefined &&
    lastPayment.money > 0 &&
    Date.parse(lastPayment.date) > Date.parse(service.expire ?? service.created ?? '');
  return service.auto_bill || (hasPaidSince && diagnoses.every((other) => other.service.status !== 'ACTIVE'));
}

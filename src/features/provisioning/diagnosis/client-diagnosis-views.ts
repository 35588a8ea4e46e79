import { pick } from 'es-toolkit';
import type { PanelUser } from '../../../remna/api/panel-user.schema.js';
import { findAccessProblem } from '../../../remna/domain/access/access-problem.js';
import { hasUnverifiedRoute } from '../../../remna/domain/connectivity/host-routes.js';
import { listUnchecked } from '../../../remna/domain/connectivity/optional-check.js';
import type { Payment } from '../../../shm/api/payment.repository.js';
import { toClientSummary } from '../../../shm/domain/clients/client-summary.js';
import type { NextCall } from '../../../toolkit/index.js';
import type { Page } from '../../../upstream/page.js';
import type { Identification } from '../../identity/lookup/identification.js';
import type { ClientMatch } from '../../../shm/domain/identifiers/match-type.js';
import { findFailedTask } from './classification.js';
import type {
  AccountView,
  Candidate,
  ClientDiagnosis,
  PaymentView,
  ServiceView,
} from './client-diagnosis.schema.js';
import type { Connectivity } from './connectivity-checker.js';
import { suggestNextCalls } from './next-calls.js';
import { hasUnspentPayment } from './payment-findings.js';
import type { ServiceDiagnosis } from './provisioning-diagnoser.js';
import { toTaskView } from './tasks.js';
import { compareSeverity, explainVerdict, type Verdict } from './verdicts.js';

/** An undefined member could not be read. */
export interface ClientEvidence {
  verdict: Verdict;
  services: ServiceDiagnosis[] | undefined;
  payments: Page<Payment> | undefined;
}

export function describeClient(
  match: ClientMatch,
  { verdict, services, payments }: ClientEvidence,
): ClientDiagnosis {
  const [lastPayment] = payments?.rows ?? [];
  return {
    ...explainVerdict(verdict),
    client: { ...toCandidate(match), ...pick(match.client, ['balance', 'bonus']) },
    payments: payments
      ? { count: payments.total, last: lastPayment ? toPaymentView(lastPayment) : null }
      : null,
    services: services?.toSorted(compareSeverity).map(toServiceView) ?? null,
    next: suggestNextCalls(verdict, services ?? []),
    ...(verdict === 'no_active_service' &&
      hasUnspentPayment(match.client, payments?.rows) &&
      describeUnspentPayment(match)),
  };
}

function describeUnspentPayment({ client }: ClientMatch): {
  summary: string;
  remedy: string;
  next: NextCall[];
} {
  return {
    summary:
      'The client has paid, and has no service: the money is on the balance. A payment orders nothing by itself.',
    remedy: 'Ask which tariff the client wants. The client can order it, or service_lifecycle give does.',
    next: [
      {
        tool: 'client_catalog_view',
        arguments: { shm_user_id: client.user_id },
        why: 'See which tariffs the balance covers',
      },
    ],
  };
}

export function describeUnresolvedIdentity({
  matches,
  total,
  panel,
  complete,
}: Identification): ClientDiagnosis {
  if (matches.length > 0) {
    return {
      verdict: 'ambiguous',
      summary: `${total} ${matches[0]?.matchedBy ? 'clients match' : 'similar, and no exact match'}. Confirm which is meant, then call again with #<user_id>.`,
      candidates: matches.map(toCandidate),
    };
  }
  if (!complete) return { ...explainVerdict('indeterminate'), next: suggestNextCalls('indeterminate', []) };
  if (!panel?.matches.length)
    return {
      verdict: 'no_such_client',
      summary: 'Nothing matches in either system. A revoked link matches nothing.',
    };
  return {
    verdict: 'panel_account_only',
    summary: 'The panel has a matching account, but it is named after no SHM service.',
    accounts: panel.matches.map(({ account }) => ({
      ...toAccountView(account),
      problem: findAccessProblem(account) ?? null,
    })),
  };
}

function toPaymentView({ date, money, pay_system_id }: Payment): PaymentView {
  return { date, money, pay_system_id, correction: pay_system_id === null || money < 0 || undefined };
}

function toCandidate({ client, matchedBy }: ClientMatch): Candidate {
  return { ...pick(toClientSummary(client), ['user_id', 'login', 'full_name', 'blocked']), matchedBy };
}

function toServiceView(diagnosis: ServiceDiagnosis): ServiceView {
  const { service, verdict, billing, connectivity, accounts, storedLink } = diagnosis;
  const task = verdict === 'ok' || billing ? undefined : findFailedTask(diagnosis);
  const [account] = accounts ?? [];
  return {
    ...pick(service, ['user_service_id', 'name', 'status', 'expire']),
    verdict,
    billing,
    task: task && toTaskView(task),
    linkStored: storedLink === undefined ? null : storedLink !== null,
    panel: account
      ? { found: true, ...toAccountView(account) }
      : { found: accounts ? false : null, username: diagnosis.expectedUsername },
    ...(connectivity && toConnectivityView(connectivity)),
  };
}

function toConnectivityView(connectivity: Connectivity): Partial<ServiceView> {
  const { reach, devices, worker, blockedNodeUuids, deadNodes, lastUse } = connectivity;
  const isLimitUnknown = !devices.usage && devices.state !== 'allowed';
  return {
    devices: isLimitUnknown ? { checked: false } : devices.usage,
    nodes: reach ? { granted: reach.granted.length, live: reach.live.length } : null,
    deadNodes,
    ...lastUse,
    unchecked: listUnchecked({
      host_addresses: hasUnverifiedRoute(reach?.routes),
      panel_worker: worker === 'unchecked',
      device_limit: devices.state === 'unchecked',
      node_firewalls: !blockedNodeUuids,
    }),
  };
}

function toAccountView(account: PanelUser): AccountView {
  return {
    ...pick(account, ['id', 'username', 'status', 'expireAt']),
    squads: account.activeInternalSquads.length,
    usedBytes: account.userTraffic.usedTrafficBytes,
    limitBytes: account.trafficLimitBytes,
    onlineAt: account.userTraffic.onlineAt,
  };
}

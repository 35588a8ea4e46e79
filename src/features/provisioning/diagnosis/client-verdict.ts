import { partition } from 'es-toolkit';
import type { ReadContext } from '../../../toolkit/index.js';
import type { ServiceDiagnosis } from './provisioning-diagnoser.js';
import { selectWorstVerdict, type Verdict } from './verdicts.js';

/** The worst verdict of `diagnoses`. Beside a working service, an order that was never paid is only a warning. */
export function selectClientVerdict(context: ReadContext, diagnoses: readonly ServiceDiagnosis[]): Verdict {
  const hasWorkingService = diagnoses.some(({ verdict }) => verdict === 'ok');
  const [unpaidOrders, others] = partition(
    diagnoses,
    ({ verdict, service }) =>
      hasWorkingService &&
      verdict === 'service_inactive' &&
      service.status === 'NOT PAID' &&
      service.expire === null,
  );
  for (const { service } of unpaidOrders)
    context.addWarning(
      'unpaid_order',
      `Service ${service.user_service_id} was ordered and not paid, so it has not started.`,
    );
  return selectWorstVerdict(
    others.filter((diagnosis) => !isSuperseded(diagnosis, diagnoses)).map(({ verdict }) => verdict),
  );
}

/** An inactive service says nothing about a shared account that an active service pays for. */
function isSuperseded(
  { verdict, isShared }: ServiceDiagnosis,
  diagnoses: readonly ServiceDiagnosis[],
): boolean {
  return (
    verdict === 'service_inactive' &&
    isShared &&
    diagnoses.some((other) => other.isShared && other.service.status === 'ACTIVE')
  );
}

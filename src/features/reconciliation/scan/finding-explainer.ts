import { Injectable } from '@nestjs/common';
import { pick } from 'es-toolkit';
import { PaymentRepository } from '../../../shm/api/payment.repository.js';
import type { ReadContext } from '../../../toolkit/index.js';
import { StoredLinkRepository } from '../../identity/link/stored-link.repository.js';
import type { ComparisonRules } from './comparison.js';
import { type Finding, toServiceKey } from './finding.js';
import type { JoinedRecords } from './joined-records.js';
import { inferLikelyCause } from './likely-cause.js';

/** Each costs a request. The other missing accounts of a batch get no cause. */
const MAX_LINK_READS = 50;

/** Adds the client's last payment and the likely cause to confirmed findings. Each is null if it cannot be read. */
@Injectable()
export class FindingExplainer {
  constructor(
    private readonly payments: PaymentRepository,
    private readonly storedLinks: StoredLinkRepository,
  ) {}

  async explainFindings(
    context: ReadContext,
    findings: readonly Finding[],
    joined: JoinedRecords,
    rules: ComparisonRules,
  ): Promise<Finding[]> {
    const userIds = findings.flatMap(({ row }) => row.user_id ?? []);
    const { value: payments } = await context.readSource(
      'last_payment',
      this.payments.findLastPayments(userIds),
    );
    const missing = findings.filter(({ bucket }) => bucket === 'missingPanelUser').slice(0, MAX_LINK_READS);
    const { value: links } = await context.readSource(
      'likely_cause',
      this.storedLinks.readLinks(missing.map(toServiceKey)),
    );

    return findings.map((finding) => {
      const { bucket, row } = finding;
      const link = links?.[missing.indexOf(finding)];
      const evidence = {
        service: joined.services.get(Number(row.user_service_id)),
        account: joined.listAccounts(Number(row.user_service_id)).find(({ id }) => id === row.id),
        hasStoredLink: link === undefined ? undefined : link !== null,
      };
      const payment = payments?.get(Number(row.user_id));
      const last_payment = payment
        ? pick(payment, ['date', 'money', 'pay_system_id'])
        : payments
          ? 'none'
          : null;
      const likely_cause = inferLikelyCause(bucket, evidence, rules);
      return { ...finding, row: { ...row, ...(row.user_id && { last_payment }), likely_cause } };
    });
  }
}

import { Injectable } from '@nestjs/common';
import { DAY_MS } from '../../common/time.js';
import { computeHash } from '../../common/hash.js';
import { Settings } from '../../settings/settings.js';
import { toIndexKey } from '../../store/columns.js';
import { Store } from '../../store/store.js';
import type { Database } from '../../store/tables.js';
import { getInstallationKey, listInstallationKeys } from './installation.js';
import type { Plan, Rejection } from '../plan.js';

export const MAX_REASON_LENGTH = 500;
const RETENTION_MS = 90 * DAY_MS;

export type RejectedPlan = Pick<Plan, 'author'> & { rejection: Rejection };

type RequestIdentity = Pick<Plan, 'installation' | 'requestHash'>;

/** Rejections by a person, by plan id and by request hash. */
@Injectable()
export class RejectionRepository {
  constructor(
    private readonly store: Store,
    private readonly settings: Settings,
  ) {}

  saveRejection(plan: Plan, rejection: Rejection): Promise<void> {
    const rejected: RejectedPlan = { author: plan.author, rejection };
    return this.store.runFencedTransaction(async (transaction) => {
      await transaction.deleteFrom('hq_rejections').where('expires_at', '<', Date.now()).execute();
      await clearRequestHash(transaction, plan);
      await transaction
        .insertInto('hq_rejections')
        .values({
          plan_id: plan.id,
          installation: getInstallationKey(plan),
          request_hash: getRequestKey(plan),
          expires_at: Date.now() + RETENTION_MS,
          document: JSON.stringify(rejected),
        })
        .execute();
    });
  }

  findByPlanId(planId: string): Promise<RejectedPlan | undefined> {
    return this.findByColumn('plan_id', toIndexKey(planId));
  }

  async findByRequest(request: RequestIdentity): Promise<Rejection | undefined> {
    return (await this.findByColumn('request_hash', getRequestKey(request)))?.rejection;
  }

  async clearRequest(request: RequestIdentity): Promise<void> {
    await clearRequestHash(await this.store.getDatabase(), request);
  }

  private async findByColumn(
    column: 'plan_id' | 'request_hash',
    value: string,
  ): Promise<RejectedPlan | undefined> {
    const row = await (
      await this.store.getDatabase()
    )
      .selectFrom('hq_rejections')
      .select('document')
      .where(column, '=', value)
      .where('installation', 'in', listInstallationKeys(this.settings))
      .where('expires_at', '>', Date.now())
      .executeTakeFirst();
    return row && (JSON.parse(row.document) as RejectedPlan);
  }
}

async function clearRequestHash(database: Database, request: RequestIdentity): Promise<void> {
  await database
    .updateTable('hq_rejections')
    .set('request_hash', null)
    .where('request_hash', '=', getRequestKey(request))
    .execute();
}

export function describeRejection({ by, at, reason }: Rejection): string {
  return `by ${by} at ${at}, ${reason ? `with the reason ${JSON.stringify(reason)}` : 'with no reason given'}`;
}

function getRequestKey({ installation, requestHash }: RequestIdentity): string {
  return computeHash([installation, requestHash]);
}

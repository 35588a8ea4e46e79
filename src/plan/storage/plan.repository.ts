import { Injectable } from '@nestjs/common';
import { compact, noop } from 'es-toolkit';
import type { SelectQueryBuilder } from 'kysely';
import { Settings } from '../../settings/settings.js';
import { toIndexKey } from '../../store/columns.js';
import { PurgeSchedule } from '../../store/purge-schedule.js';
import { Store } from '../../store/store.js';
import type { Database, Tables } from '../../store/tables.js';
import { Vault } from '../../store/vault.js';
import type { Caller } from '../../toolkit/caller.js';
import { ToolError } from '../../toolkit/index.js';
import { AttemptRepository, createPlanUsedError } from './attempt.repository.js';
import { getInstallationKey, listInstallationKeys } from './installation.js';
import { isWaitingForApproval, type Plan } from '../plan.js';
import { describeRejection, RejectionRepository } from './rejection.repository.js';

/** An expired plan is kept this long, to be refused as expired and not as unknown. */
const EXPIRED_RETENTION_MS = 100 * 60_000;

/** The plans that have not been applied. */
@Injectable()
export class PlanRepository {
  private readonly purgeSchedule = new PurgeSchedule();

  constructor(
    private readonly store: Store,
    private readonly vault: Vault,
    private readonly settings: Settings,
    private readonly attempts: AttemptRepository,
    private readonly rejections: RejectionRepository,
  ) {}

  /** Runs `work` under the global lock that serialises plan state changes and quota reservations. */
  runWithPlanLock<T>(work: () => Promise<T>): Promise<T> {
    return this.store.runWithLocks(['plans'], work);
  }

  async savePlan(plan: Plan): Promise<void> {
    await this.purgeSchedule.runIfDue(() => this.purgeExpiredPlans());
    const row: Tables['hq_plans'] = {
      id: plan.id,
      installation: getInstallationKey(plan),
      author: toIndexKey(plan.author.name),
      state: isWaitingForApproval(plan) ? 'waiting' : 'ready',
      expires_at: Date.parse(plan.expiresAt),
      document: JSON.stringify(plan),
    };
    await this.store.runFencedTransaction((transaction) =>
      transaction
        .insertInto('hq_plans')
        .values(row)
        .onConflict((conflict) => conflict.column('id').doUpdateSet(row))
        .execute(),
    );
  }

  /** Deletes the plan with its secret arguments and diffs. They go first, so that a crash leaves no orphan. */
  async discardPlan(plan: Plan): Promise<void> {
    await this.deleteVaultItems(plan);
    await this.store.runFencedTransaction((transaction) =>
      transaction.deleteFrom('hq_plans').where('id', '=', plan.id).execute(),
    );
  }

  /** Throws unless the plan can still be confirmed. With `author`, another caller's plan is not found. */
  async getOpenPlan(planId: string, author?: Caller): Promise<Plan> {
    // In this order: an attempt that ends between the two reads deletes its plan only after recording itself.
    const plan = await this.findPlan(planId);
    const attempt = await this.attempts.findAttempt(planId);
    if (attempt && isAuthoredBy(attempt, author)) throw createPlanUsedError(planId, attempt.outcome);
    await this.refuseIfRejected(planId, author);
    if (!plan || attempt || !isAuthoredBy(plan, author)) {
      throw new ToolError('plan_not_found', `There is no plan with plan_id=${planId} for this caller`, {
        remedy: 'Call the tool without plan_id to make one.',
      });
    }
    if (Date.parse(plan.expiresAt) <= Date.now()) {
      throw new ToolError('plan_expired', `The plan has expired: plan_id=${planId}, at ${plan.expiresAt}`, {
        remedy: 'Call the tool without plan_id to make a new one.',
      });
    }
    return plan;
  }

  /** Also finds a plan that is expired or claimed. */
  async findPlan(planId: string): Promise<Plan | undefined> {
    const row = await (
      await this.store.getDatabase()
    )
      .selectFrom('hq_plans')
      .select('document')
      .where('id', '=', toIndexKey(planId))
      .where('installation', 'in', listInstallationKeys(this.settings))
      .executeTakeFirst();
    return row && (JSON.parse(row.document) as Plan);
  }

  /** Newest first. */
  async listOpenPlans(author?: Caller): Promise<Plan[]> {
    let query = this.selectOpenPlans(await this.store.getDatabase()).select('document');
    if (author) query = query.where('author', '=', toIndexKey(author.name));
    return (await query.execute())
      .map(({ document }) => JSON.parse(document) as Plan)
      .filter((plan) => isAuthoredBy(plan, author))
      .sort((a, b) => b.createdAt.localeCompare(a.createdAt));
  }

  async countOpenPlans(): Promise<Record<Tables['hq_plans']['state'], number>> {
    const groups = await this.selectOpenPlans(await this.store.getDatabase())
      .select(({ fn }) => ['state', fn.countAll<number>().as('count')])
      .groupBy('state')
      .execute();
    return { waiting: 0, ready: 0, ...Object.fromEntries(groups.map(({ state, count }) => [state, count])) };
  }

  async refuseIfRejected(planId: string, author?: Caller): Promise<void> {
    const rejected = await this.rejections.findByPlanId(planId);
    if (!rejected || !isAuthoredBy(rejected, author)) return;
    throw new ToolError('plan_rejected', `The plan was rejected ${describeRejection(rejected.rejection)}`, {
      remedy: 'Nothing was sent. Do not plan the same change again unless a person asks for it.',
    });
  }

  private selectOpenPlans(database: Database): SelectQueryBuilder<Tables, 'hq_plans', object> {
    return database
      .selectFrom('hq_plans')
      .where('installation', 'in', listInstallationKeys(this.settings))
      .where('expires_at', '>', Date.now())
      .where((builder) =>
        builder.not(
          builder.exists(
            builder.selectFrom('hq_attempts').select('plan_id').whereRef('plan_id', '=', 'hq_plans.id'),
          ),
        ),
      );
  }

  private async purgeExpiredPlans(): Promise<void> {
    const database = await this.store.getDatabase();
    const cutoffMs = Date.now() - EXPIRED_RETENTION_MS;
    const rows = await database
      .selectFrom('hq_plans')
      .select('document')
      .where('expires_at', '<', cutoffMs)
      .execute();
    // A vault that cannot be written must not stop the plans that do not need it.
    for (const { document } of rows) await this.deleteVaultItems(JSON.parse(document) as Plan).catch(noop);
    await database.deleteFrom('hq_plans').where('expires_at', '<', cutoffMs).execute();
  }

  private async deleteVaultItems({ fullInput, documentDiffs }: Plan): Promise<void> {
    for (const name of compact([fullInput, documentDiffs])) await this.vault.deleteItem(name);
  }
}

function isAuthoredBy({ author }: Pick<Plan, 'author'>, caller: Caller | undefined): boolean {
  return !caller || (author.name === caller.name && author.profile === caller.profile);
}

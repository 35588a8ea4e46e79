import { Injectable } from '@nestjs/common';
import { pick } from 'es-toolkit';
import { DAY_MS } from '../../../common/time.js';
import { JobQueries } from '../../../jobs/job-queries.js';
import type { Job } from '../../../jobs/job.js';
import { JobRepository } from '../../../jobs/storage/job.repository.js';
import { Redactor } from '../../../redaction/redactor.js';
import { PurgeSchedule } from '../../../store/purge-schedule.js';
import type { Alert } from '../alert.js';
import { AlertOutbox } from '../outbox/alert-outbox.js';
import { DailySummary } from './daily-summary.js';
import { PlanAlerts } from './plan-alerts.js';

type AlertFactory = () => Alert | Promise<Alert>;

/** Derives alerts from stored state, so none is lost if the process that changed it has no channel or was killed. */
@Injectable()
export class AlertCollector {
  private readonly purgeSchedule = new PurgeSchedule();
  private enqueuedIds = new Set<string>();

  constructor(
    private readonly outbox: AlertOutbox,
    private readonly plans: PlanAlerts,
    private readonly jobs: JobRepository,
    private readonly jobQueries: JobQueries,
    private readonly summary: DailySummary,
    private readonly redactor: Redactor,
  ) {}

  async collectAlerts(): Promise<void> {
    await this.purgeSchedule.runIfDue(() => this.outbox.purgeExpiredAlerts());
    const factories = await this.listAlertFactories();
    for (const [id, createAlert] of factories) {
      if (this.enqueuedIds.has(id)) continue;
      await this.outbox.enqueueAlert(id, this.redactor.redactValue(await createAlert()) as Alert);
    }
    this.enqueuedIds = new Set(factories.keys());
  }

  /** By alert id. */
  private async listAlertFactories(): Promise<Map<string, AlertFactory>> {
    const plans = await this.plans.readWaitingPlans();
    const jobs = await this.jobs.listFinishedSince(Date.now() - DAY_MS);
    const summaryDate = this.summary.findDueDate();
    const factories = new Map<string, AlertFactory>();
    for (const [id, plan] of plans)
      factories.set(id, () => ({ type: 'plan.waiting', data: this.plans.describePlan(plan) }));
    for (const job of jobs)
      factories.set(this.outbox.computeAlertId(`job ${job.id} ${job.runNumber}`), () =>
        this.createJobAlert(job),
      );
    if (summaryDate) {
      const counts = { waiting_plan_count: plans.size, finished_job_count: jobs.length };
      factories.set(this.outbox.computeAlertId(`summary ${summaryDate}`), async () => ({
        type: 'summary.daily',
        data: { ...(await this.summary.summarizeIncidents()), ...counts },
      }));
    }
    return factories;
  }

  /** The reason's message is left out, since it can quote upstream text about a customer. */
  private async createJobAlert(job: Job): Promise<Alert> {
    const view = await this.jobQueries.describeJob(job);
    const data = pick(view, ['job_id', 'status', 'tool', 'by', 'total', 'counts']);
    const { paid_resources = [], follow_up = [] } = view.sequence ?? {};
    return {
      type: 'job.finished',
      data: { ...data, reason_code: view.reason?.code ?? null, paid_resources, follow_up },
    };
  }
}

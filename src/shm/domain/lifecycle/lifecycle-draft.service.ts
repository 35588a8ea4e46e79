import { Injectable } from '@nestjs/common';
import { ToolError } from '../../../toolkit/index.js';
import { EventRepository } from '../../api/event.repository.js';
import { TariffRepository } from '../../api/tariff.repository.js';
import { TaskRepository } from '../../api/task.repository.js';
import { BillingContextService, type ServiceBillingContext } from '../billing/billing-context.service.js';
import { getEventName, isActivation, toTaskSummary } from '../tasks/task-state.js';
import { cancelAtPeriodEnd, clearNext, scheduleChange, setAutoBill, setNext } from './billing-edits.js';
import { planImmediateChange } from './immediate-change.js';
import type { LifecycleRequest } from './lifecycle-request.js';
import { OrderDraftService } from './order-draft.service.js';
import type { ServiceChange, ServiceStep } from './service-change.js';
import { planActivation, planDeletion, planStop, planTouch } from './status-actions.js';
import { createStepDraft, type PlannedStep, type ServiceDraft } from './step-draft.js';

const PLAIN_ACTIONS = {
  touch: planTouch,
  stop: planStop,
  activate: planActivation,
  delete: planDeletion,
  cancel_scheduled_change: clearNext,
  cancel_at_period_end: cancelAtPeriodEnd,
};

@Injectable()
export class LifecycleDraftService {
  constructor(
    private readonly contexts: BillingContextService,
    private readonly tariffs: TariffRepository,
    private readonly events: EventRepository,
    private readonly tasks: TaskRepository,
    private readonly orders: OrderDraftService,
  ) {}

  async draftAction(request: LifecycleRequest): Promise<ServiceDraft> {
    if (request.action === 'give') return this.orders.draftOrder(request.user_id, request.service_id);
    const context = await this.contexts.loadContext(request.user_id, request.user_service_id);
    if (request.action !== 'change_plan' || !request.finish_active)
      return this.draftStep(context, await this.planStep(request, context));

    const tariff = await this.tariffs.requireBillingTariff(request.service_id);
    const onNewTariff = { ...context, events: await this.events.listBoundEventNames(tariff.category) };
    return this.draftStep(onNewTariff, planImmediateChange(onNewTariff, tariff));
  }

  async draftUndo(change: ServiceChange): Promise<ServiceDraft> {
    if (change.op === 'order')
      throw new ToolError(
        'not_reversible',
        `The order of service_id=${change.service_id} for user_id=${change.user_id} cannot be withdrawn`,
      );
    const context = await this.contexts.loadContext(change.user_id, change.user_service_id);
    return this.draftStep(context, await this.planInverseStep(change, context));
  }

  private async draftStep(context: ServiceBillingContext, step: PlannedStep): Promise<ServiceDraft> {
    const { status } = step.goal;
    if (status === 'BLOCK' || status === 'REMOVED') await this.rejectPendingActivation(context);
    return createStepDraft(context, step);
  }

  /** A task that is retried after the stop would give the account its access back. */
  private async rejectPendingActivation({ service, children }: ServiceBillingContext): Promise<void> {
    const serviceIds = new Set<number | null>([service, ...children].map((each) => each.user_service_id));
    const task = (await this.tasks.listQueuedByClientId(service.user_id)).find(
      (each) => serviceIds.has(each.user_service_id) && isActivation(each) && toTaskSummary(each).runs_again,
    );
    if (!task) return;
    throw new ToolError(
      'precondition_failed',
      `${getEventName(task)} task ${task.id} is ${task.status} and will run again, which would reactivate user_service_id=${task.user_service_id}`,
      { remedy: `Run provisioning_repair with action=pause and task_id=${task.id} first.` },
    );
  }

  private async planStep(
    request: Exclude<LifecycleRequest, { action: 'give' }>,
    context: ServiceBillingContext,
  ): Promise<PlannedStep> {
    switch (request.action) {
      case 'change_plan':
      case 'schedule_change':
        return scheduleChange(context, await this.tariffs.requireBillingTariff(request.service_id));
      case 'set_auto_bill':
        return setAutoBill(context, request.auto_bill === 1);
      default:
        return PLAIN_ACTIONS[request.action](context);
    }
  }

  private async planInverseStep(
    { op, goal, was }: ServiceStep,
    context: ServiceBillingContext,
  ): Promise<PlannedStep> {
    if (op === 'stop') return planActivation(context);
    if (op === 'activate') return planStop(context);
    if (goal.auto_bill !== undefined) return setAutoBill(context, was.auto_bill);
    if (context.service.service_id !== was.service_id || context.service.status === 'REMOVED')
      throw new ToolError(
        'not_reversible',
        `user_service_id=${context.service.user_service_id} has since changed its tariff or been removed: service_id=${context.service.service_id}, status=${context.service.status}`,
      );
    if (was.next === null || was.next === 0) return clearNext(context, was.next);
    return was.next < 0
      ? cancelAtPeriodEnd(context)
      : setNext(context, await this.tariffs.requireBillingTariff(was.next));
  }
}

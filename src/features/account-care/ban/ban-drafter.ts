import { Injectable } from '@nestjs/common';
import { uniq, uniqBy } from 'es-toolkit';
import type { Subject } from '../../../plan/index.js';
import { WriterRegistry } from '../../../plan/writer-registry.js';
import type { PanelUser } from '../../../remna/api/panel-user.schema.js';
import { formatIdList } from '../../../remna/domain/user-edits/side-effects.js';
import { ClientRepository } from '../../../shm/api/client.repository.js';
import { type Service, ServiceRepository } from '../../../shm/api/service.repository.js';
import { TaskRepository } from '../../../shm/api/task.repository.js';
import { createClientSubject } from '../../../shm/domain/subjects.js';
import { getEventName, isActivation, toTaskSummary } from '../../../shm/domain/tasks/task-state.js';
import { type ToolCall, ToolError } from '../../../toolkit/index.js';
import { ToolAccess } from '../../../toolkit/tool-access.js';
import { type ServiceLink, ServiceLinkResolver } from '../../identity/link/service-link-resolver.js';
import type { BanChange, BanDraft, BanScope, StepTool } from './ban-change.js';
import { buildBanDraft, type DraftedStep } from './ban-draft.js';
import { BanHistory } from './ban-history.js';

const STEP_TOOLS: StepTool[] = ['user_flags', 'service_lifecycle', 'subscription_ops'];

interface AccessState {
  subject: Subject;
  isBlocked: boolean;
  /** Without the removed ones. */
  services: Service[];
  links: ServiceLink<Service>[];
  /** Only those that are proven to be the client's. */
  accounts: PanelUser[];
}

/**
 * A ban blocks sign-in, turns billing off and disables the panel accounts. It stops no service: SHM's BLOCK task
 * would race with the disable, and lifting the ban would then depend on the client's funds.
 */
@Injectable()
export class BanDrafter {
  constructor(
    private readonly access: ToolAccess,
    private readonly writers: WriterRegistry,
    private readonly clients: ClientRepository,
    private readonly services: ServiceRepository,
    private readonly tasks: TaskRepository,
    private readonly links: ServiceLinkResolver,
    private readonly history: BanHistory,
  ) {}

  async draftBan(userId: number, reason: string | undefined, call: ToolCall): Promise<BanDraft> {
    const [state] = await Promise.all([this.readState(userId, call), this.rejectPendingActivation(userId)]);
    const scope = {
      blocks_sign_in: !state.isBlocked,
      user_service_ids: state.services
        .filter(({ auto_bill }) => auto_bill)
        .map(({ user_service_id }) => user_service_id),
      // Only a renewal revives an EXPIRED account, and billing is turned off.
      remna_user_ids: state.accounts
        .filter(({ status }) => status !== 'DISABLED' && status !== 'EXPIRED')
        .map(({ id }) => id),
    };
    const change = { action: 'ban', userId, scope } as const;
    const steps = await this.draftSteps(change, call);
    return buildBanDraft(change, steps, {
      client: state.subject,
      reason,
      sideEffects: describeBan(state, scope),
    });
  }

  /** Lifts `banScope`, by default that of every ban in force. What was off before the ban stays off. */
  async draftUnban(userId: number, call: ToolCall, banScope?: BanScope): Promise<BanDraft> {
    const [state, lifted] = await Promise.all([
      this.readState(userId, call),
      banScope ?? this.history.findOpenScope(userId),
    ]);
    if (!lifted)
      throw new ToolError(
        'no_change',
        `No change: the journal has no ban in force for shm_user_id=${userId}`,
        {
          remedy: 'user_flags unblocks a client who was blocked in another way.',
        },
      );
    const scope = {
      blocks_sign_in: lifted.blocks_sign_in && state.isBlocked,
      user_service_ids: state.services
        .filter(
          ({ user_service_id, auto_bill }) => !auto_bill && lifted.user_service_ids.includes(user_service_id),
        )
        .map(({ user_service_id }) => user_service_id),
      remna_user_ids: state.accounts
        .filter(({ id, status }) => status === 'DISABLED' && lifted.remna_user_ids.includes(id))
        .map(({ id }) => id),
    };
    const change = { action: 'unban', userId, scope } as const;
    const steps = await this.draftSteps(change, call);
    const sideEffects = steps.flatMap(({ tool, id, draft }) =>
      draft.sideEffects.map((text) => (tool === 'service_lifecycle' ? `Service ${id}: ${text}` : text)),
    );
    return buildBanDraft(change, steps, { client: state.subject, sideEffects: uniq(sideEffects) });
  }

  private async draftSteps(
    { action, userId, scope }: Omit<BanChange, 'steps'>,
    call: ToolCall,
  ): Promise<DraftedStep[]> {
    const isBan = action === 'ban';
    const draftStep = async (tool: StepTool, id: number, input: object): Promise<DraftedStep> => ({
      tool,
      id,
      draft: await this.writers.getAuthorizedWriter(call.caller, tool).draftChange(input, call),
    });
    const steps = await Promise.all([
      ...(scope.blocks_sign_in
        ? [draftStep('user_flags', userId, { user_id: userId, fields: { block: Number(isBan) } })]
        : []),
      ...scope.user_service_ids.map((id) =>
        draftStep('service_lifecycle', id, {
          action: 'set_auto_bill',
          user_id: userId,
          user_service_id: id,
          auto_bill: Number(!isBan),
        }),
      ),
      ...scope.remna_user_ids.map((id) =>
        draftStep('subscription_ops', id, { user_id: id, action: isBan ? 'disable' : 'enable' }),
      ),
    ]);
    if (steps.length > 0) return steps;
    throw new ToolError(
      'no_change',
      `No change: action=${action} is already in effect for shm_user_id=${userId}`,
    );
  }

  private async readState(userId: number, call: ToolCall): Promise<AccessState> {
    // A deny list for one of the steps' own tools applies here too, and a ban without a panel would cut nothing off.
    for (const tool of STEP_TOOLS) this.access.assertAllowed(call.caller, tool);
    const [client, services] = await Promise.all([
      this.clients.findById(userId),
      this.services.listByClientId(userId),
    ]);
    if (!client) throw new ToolError('target_not_found', `There is no such client: shm_user_id=${userId}`);
    const links = await this.links.resolveLinks(call, services);
    const unreadLink = links.find(({ accounts }) => !accounts);
    if (unreadLink)
      throw new ToolError(
        'precondition_failed',
        `The panel accounts of user_service_id=${unreadLink.service.user_service_id} could not be read`,
        { remedy: call.degraded[0]?.remedy },
      );
    return {
      subject: createClientSubject(client),
      isBlocked: client.block,
      services: services.filter(({ status }) => status !== 'REMOVED'),
      links,
      accounts: uniqBy(
        links.flatMap(({ accounts = [], isOwnerConfirmed }) => (isOwnerConfirmed ? accounts : [])),
        ({ id }) => id,
      ),
    };
  }

  private async rejectPendingActivation(userId: number): Promise<void> {
    const task = (await this.tasks.listQueuedByClientId(userId)).find(
      (each) => (isActivation(each) || getEventName(each) === 'PROLONGATE') && toTaskSummary(each).runs_again,
    );
    if (!task) return;
    throw new ToolError(
      'precondition_failed',
      `${getEventName(task)} task ${task.id} is ${task.status} and would give shm_user_id=${userId} access after the ban`,
      { remedy: `Wait for it, or run provisioning_repair with action=pause and task_id=${task.id}.` },
    );
  }
}

function describeBan({ links }: AccessState, { remna_user_ids }: BanScope): (string | false)[] {
  const uncoveredIds = links
    .filter(({ service, accounts, isOwnerConfirmed }) =>
      accounts?.length
        ? !isOwnerConfirmed
        : service.status === 'ACTIVE' &&
          !links.some((other) => other.service.parent === service.user_service_id),
    )
    .map(({ service }) => service.user_service_id);
  return [
    uncoveredIds.length > 0 &&
      `No panel account is proven to belong to ${formatIdList('service', uncoveredIds)}, so any access through it goes on, unbilled; service_lifecycle stops it.`,
    remna_user_ids.length > 0 &&
      'The panel removes each disabled account from the connected nodes, which drop its open connections if they have NET_ADMIN.',
    'The client is signed out and cannot sign in. A payment is credited, and renews or starts nothing.',
    'Services keep their status in SHM. Nothing is refunded, and the paid time keeps running out.',
    'The client is not told.',
  ];
}

import { Injectable } from '@nestjs/common';
import { omit, uniqBy } from 'es-toolkit';
import { DeviceRepository } from '../../../remna/api/device.repository.js';
import { PanelUserRepository } from '../../../remna/api/panel-user.repository.js';
import type { PanelUser } from '../../../remna/api/panel-user.schema.js';
import { Settings } from '../../../settings/settings.js';
import { AccountRepository } from '../../../shm/api/account.repository.js';
import { ClientRepository } from '../../../shm/api/client.repository.js';
import { PaymentRepository } from '../../../shm/api/payment.repository.js';
import { type Service, ServiceRepository } from '../../../shm/api/service.repository.js';
import { WithdrawalRepository } from '../../../shm/api/withdrawal.repository.js';
import { toClientSummary } from '../../../shm/domain/clients/client-summary.js';
import { StaffRecordService } from '../../../shm/domain/clients/staff-record.service.js';
import { paginateRows, type ReadContext, toListing } from '../../../toolkit/index.js';
import type { PageRequest } from '../../../upstream/page.js';
import { ServiceLinkResolver } from '../link/service-link-resolver.js';
import type { AccountDetails, ClientOverview, PanelOverview } from './client-overview.schema.js';

export interface OverviewRequest {
  userId: number;
  /** The panel account to list first. */
  panelUserId: number | undefined;
  pageRequest: PageRequest;
}

interface ListedAccount {
  account: PanelUser;
  /** Null for a requested account that is not this client's. */
  user_service_id: number | null;
}

@Injectable()
export class ClientOverviewReader {
  constructor(
    private readonly settings: Settings,
    private readonly clients: ClientRepository,
    private readonly accounts: AccountRepository,
    private readonly services: ServiceRepository,
    private readonly payments: PaymentRepository,
    private readonly withdrawals: WithdrawalRepository,
    private readonly links: ServiceLinkResolver,
    private readonly panelUsers: PanelUserRepository,
    private readonly devices: DeviceRepository,
    private readonly staffRecords: StaffRecordService,
  ) {}

  async readOverview(
    context: ReadContext,
    { userId, panelUserId, pageRequest }: OverviewRequest,
  ): Promise<ClientOverview> {
    const [client, schema, logins, services, payments, withdrawals, comment] = await Promise.all([
      context.readSource('the client', this.clients.findById(userId)),
      context.readSource('emails and phones', this.accounts.getIdentitySchema()),
      context.readSource('emails and phones', this.accounts.listByClientIds([userId])),
      context.readSource('services and panel accounts', this.services.listByClientId(userId)),
      context.readSource('payments', this.payments.listByClientId(userId, pageRequest)),
      context.readSource('charges', this.withdrawals.listByClientId(userId, pageRequest)),
      context.readSource("the staff's comment", this.staffRecords.findComment(userId)),
    ]);
    const freePeriods =
      services.value &&
      (await context.readSource(
        'queued free periods',
        this.staffRecords.listQueuedFreePeriods(services.value),
      ));
    if (client.value === null) context.addWarning('user_not_found', `No client has shm_user_id=${userId}.`);

    return {
      exists: client.ok ? client.value !== null : null,
      shm: {
        identitySchema: schema.value ?? 'unknown',
        comment: comment.ok ? comment.value : null,
        user: client.value ? toClientSummary(client.value, logins.value) : null,
        services: services.value ? toListing(paginateRows(services.value, pageRequest), pageRequest) : null,
        payments: payments.ok ? toListing(payments.value, pageRequest) : null,
        withdraws: withdrawals.ok ? toListing(withdrawals.value, pageRequest) : null,
        queued_free_periods: freePeriods?.value ?? null,
      },
      remna:
        client.value === null ? null : await this.readPanelOverview(context, services.value, panelUserId),
    };
  }

  /** The first account is at the top level, for callers that expect a single account. */
  private async readPanelOverview(
    context: ReadContext,
    services: Service[] | undefined,
    requestedId: number | undefined,
  ): Promise<PanelOverview | null> {
    if (!this.settings.hasBackend('remna')) {
      context.addWarning('remna_absent', 'No panel is configured.');
      return null;
    }
    const links = await this.links.resolveLinks(context, services ?? []);
    const linkedAccounts = links.flatMap(({ service, accounts = [] }) =>
      accounts.map((account) => ({ account, user_service_id: service.user_service_id })),
    );
    const ownAccounts = uniqBy(linkedAccounts, ({ account }) => account.id);
    const isComplete = services !== undefined && links.every(({ accounts }) => accounts);
    const requested =
      requestedId === undefined
        ? []
        : await this.findRequestedAccount(context, requestedId, ownAccounts, isComplete);

    const details = await Promise.all(
      uniqBy([...requested, ...ownAccounts], ({ account }) => account.id).map((listed) =>
        this.readAccountDetails(context, listed),
      ),
    );
    const [first = { user: null, devices: null, traffic: null }, ...others] = details;
    return { count: isComplete ? ownAccounts.length : null, ...first, others };
  }

  private async findRequestedAccount(
    context: ReadContext,
    id: number,
    ownAccounts: ListedAccount[],
    isComplete: boolean,
  ): Promise<ListedAccount[]> {
    const ownMatches = ownAccounts.filter(({ account }) => account.id === id);
    if (ownMatches.length > 0) return ownMatches;
    const { value: account } = await context.readSource(
      'the requested panel account',
      this.panelUsers.findById(id),
    );
    if (account === null) context.addWarning('user_not_found', `No panel account has remna_user_id=${id}.`);
    if (account && isComplete)
      context.addWarning(
        'panel_user_not_linked',
        `Panel account ${id} belongs to none of this client's services.`,
      );
    return account ? [{ account, user_service_id: null }] : [];
  }

  private async readAccountDetails(
    context: ReadContext,
    { account, user_service_id }: ListedAccount,
  ): Promise<AccountDetails> {
    const devices = await context.readSource('devices', this.devices.listUserDevices(account.id));
    return {
      user_service_id,
      user: omit(account, ['shortUuid']),
      devices: {
        checked: devices.ok,
        total: devices.value?.length ?? null,
        items: devices.value?.map((device) => omit(device, ['userId'])) ?? null,
      },
      traffic: { usedBytes: account.userTraffic.usedTrafficBytes, limitBytes: account.trafficLimitBytes },
    };
  }
}

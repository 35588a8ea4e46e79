import { Injectable } from '@nestjs/common';
import { PanelUserRepository } from '../../../remna/api/panel-user.repository.js';
import type { PanelUser } from '../../../remna/api/panel-user.schema.js';
import { type AccessProblem, findAccessProblem } from '../../../remna/domain/access/access-problem.js';
import { Settings } from '../../../settings/settings.js';
import { type Service, ServiceRepository } from '../../../shm/api/service.repository.js';
import { type ReadContext, ToolError } from '../../../toolkit/index.js';
import { PrefixResolver } from '../../identity/link/prefix-resolver.js';
import { ServiceLinkResolver } from '../../identity/link/service-link-resolver.js';
import { getStoredLinkStatus, type StoredLinkStatus } from '../../identity/link/stored-link.js';
import { type ServiceStorage, StoredLinkRepository } from '../../identity/link/stored-link.repository.js';

export interface ServiceIds {
  user_id: number;
  user_service_id: number;
}

/** The lookup keys of a service's account and stored link. */
export interface RepairAddress extends ServiceIds {
  usernames: string[];
  /** Those of `usernames` that are named by client. Plans of earlier releases lack it. */
  sharedUsernames?: string[];
}

export interface RepairTarget {
  address: RepairAddress;
  service: Service;
  expectedUsername: string;
  storage: ServiceStorage;
  accounts: PanelUser[];
  isOwnerConfirmed: boolean;
}

export interface RepairState {
  panel_user: { id: number; username: string; status: string; expireAt: string } | null;
  problem: AccessProblem | null;
  stored_link: StoredLinkStatus;
}

/** Reads a service with its panel account and stored link, before a repair and after it. */
@Injectable()
export class RepairTargetReader {
  constructor(
    private readonly settings: Settings,
    private readonly services: ServiceRepository,
    private readonly links: ServiceLinkResolver,
    private readonly prefixResolver: PrefixResolver,
    private readonly storedLinks: StoredLinkRepository,
    private readonly panelUsers: PanelUserRepository,
  ) {}

  /** Throws unless the service, its accounts and its stored link were all read. */
  async readTarget(context: ReadContext, { user_id, user_service_id }: ServiceIds): Promise<RepairTarget> {
    if (!this.settings.hasBackend('remna'))
      throw new ToolError(
        'precondition_failed',
        'reprovision and relink require the panel, but REMNA_BASE_URL is not configured',
      );
    const [service] = await this.services.listByIds([user_service_id]);
    if (service?.user_id !== user_id)
      throw new ToolError(
        'target_not_found',
        `user_id=${user_id} has no service with user_service_id=${user_service_id}`,
      );
    if (service.status === 'REMOVED')
      throw new ToolError('precondition_failed', `user_service_id=${user_service_id} has been removed`);

    const [{ storage, accounts, isOwnerConfirmed } = {}] = await this.links.resolveLinks(context, [service]);
    if (storage === undefined || accounts === undefined)
      throw new ToolError(
        'precondition_failed',
        `Whether user_service_id=${user_service_id} has a panel account is not known`,
        {
          remedy: 'provisioning_diagnose says which source failed, or which prefix does not match.',
        },
      );
    const mapper = await this.prefixResolver.getUsernameMapper();
    const usernames = mapper.listAllUsernames(service);
    return {
      address: {
        user_id,
        user_service_id,
        usernames,
        sharedUsernames: usernames.filter((name) => mapper.isShared(name)),
      },
      service,
      expectedUsername: mapper.getExpectedUsername(service),
      storage,
      accounts,
      isOwnerConfirmed: isOwnerConfirmed === true,
    };
  }

  async readState(address: RepairAddress): Promise<RepairState> {
    const [account] = await this.panelUsers.findByUsernames(address.usernames);
    const sharedUsername = address.sharedUsernames?.find((name) => name === account?.username);
    const { link } = await this.storedLinks.readStorage(address, sharedUsername);
    return {
      panel_user: account
        ? { id: account.id, username: account.username, status: account.status, expireAt: account.expireAt }
        : null,
      problem: (account && findAccessProblem(account)) ?? null,
      stored_link: getStoredLinkStatus(link, account),
    };
  }
}

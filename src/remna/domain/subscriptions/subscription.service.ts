import { Injectable } from '@nestjs/common';
import { omit, pick } from 'es-toolkit';
import { paginateRows, type ReadContext } from '../../../toolkit/index.js';
import type { PageRequest } from '../../../upstream/page.js';
import { DeviceRepository } from '../../api/device.repository.js';
import type { PanelUser } from '../../api/panel-user.schema.js';
import {
  MAX_REQUESTS_PER_USER,
  SubscriptionRequestRepository,
} from '../../api/subscription-request.repository.js';
import { PanelSystemRepository } from '../../api/system.repository.js';
import { findAccessProblem } from '../access/access-problem.js';
import { checkRequestRecording } from '../history/recording.js';
import { type CallerProfile, maskHostnames } from '../hostname-mask.js';
import { TargetResolver } from '../targets/target-resolver.js';
import type {
  DeviceSection,
  RequestSection,
  SubscriptionAccount,
  SubscriptionReport,
} from './subscription.schema.js';

@Injectable()
export class SubscriptionService {
  constructor(
    private readonly targets: TargetResolver,
    private readonly devices: DeviceRepository,
    private readonly requests: SubscriptionRequestRepository,
    private readonly system: PanelSystemRepository,
  ) {}

  /** `pageRequest` applies to the subscription requests. */
  async inspectSubscription(
    context: ReadContext,
    userId: number,
    pageRequest: Required<PageRequest>,
    profile: CallerProfile,
  ): Promise<SubscriptionReport> {
    const { found, user } = await this.targets.resolveUser(context, userId);
    if (found === false) return { found, user: null, devices: null, requests: null };

    const [devices, requests] = await Promise.all([
      this.readDevices(context, userId, user),
      this.readRequests(context, userId, pageRequest),
    ]);
    return { found, user: user && toAccount(user, profile), devices, requests };
  }

  private async readDevices(
    context: ReadContext,
    userId: number,
    user: PanelUser | null,
  ): Promise<DeviceSection> {
    const { ok, value: devices } = await context.readSource(
      'devices',
      this.devices.listUserDeviceDetails(userId),
    );
    return {
      checked: ok,
      limit: user?.hwidDeviceLimit || null,
      limitKind: user && classifyDeviceLimit(user),
      total: devices?.length ?? null,
      items: devices?.map((device) => omit(device, ['userId'])) ?? null,
    };
  }

  private async readRequests(
    context: ReadContext,
    userId: number,
    { limit, offset }: Required<PageRequest>,
  ): Promise<RequestSection> {
    const [{ ok, value: requests }, isRecorded] = await Promise.all([
      context.readSource('subscription requests', this.requests.listUserRequests(userId)),
      checkRequestRecording(context, this.system),
    ]);
    if (requests && requests.length >= MAX_REQUESTS_PER_USER)
      context.addWarning(
        'subscription_history_capped',
        `The panel keeps only the last ${MAX_REQUESTS_PER_USER} requests of a user.`,
      );

    const page = requests && paginateRows(requests, { limit, offset });
    return {
      checked: ok,
      recordedByPanel: isRecorded,
      total: page?.total ?? null,
      limit,
      offset,
      next_offset: page && offset + limit < page.total ? offset + limit : null,
      items:
        page?.rows.map(({ requestAt, userAgent, ip, srrResponseType }) => ({
          at: requestAt,
          userAgent,
          ip,
          responseType: srrResponseType,
        })) ?? null,
    };
  }
}

function classifyDeviceLimit({ hwidDeviceLimit }: PanelUser): DeviceSection['limitKind'] {
  if (hwidDeviceLimit === null) return 'panel_default';
  return hwidDeviceLimit === 0 ? 'unlimited' : 'own';
}

function toAccount(user: PanelUser, profile: CallerProfile): SubscriptionAccount {
  const { usedTrafficBytes, lifetimeUsedTrafficBytes, onlineAt, firstConnectedAt } = user.userTraffic;
  return {
    ...pick(user, ['id', 'username', 'status', 'expireAt', 'tag', 'telegramId', 'subRevokedAt']),
    accessProblem: findAccessProblem(user) ?? null,
    traffic: {
      usedBytes: usedTrafficBytes,
      lifetimeBytes: lifetimeUsedTrafficBytes,
      limitBytes: user.trafficLimitBytes,
    },
    onlineAt,
    firstConnectedAt,
    squads: user.activeInternalSquads.map(({ name }) => maskHostnames(name, profile)),
  };
}

import { Injectable } from '@nestjs/common';
import { OnlineCountRepository } from '../../features/infrastructure/reachability/online-count.repository.js';
import { IncidentRepository } from '../../features/monitoring/incidents/incident.repository.js';
import type { RemoteCaller } from '../../http/auth/remote-caller.js';
import { ACTIVE_STATUSES, type JobStatus } from '../../jobs/job.js';
import { JobRepository } from '../../jobs/storage/job.repository.js';
import { UnclosedAttempts } from '../../plan/apply/unclosed-attempts.js';
import { ApprovalService } from '../../plan/approval/approval.service.js';
import { DAILY_CAPS } from '../../plan/policy/cap.guards.js';
import { HistoryRepository } from '../../plan/policy/history.repository.js';
import type { QuotaUsage } from '../../plan/policy/quota.js';
import { NodeRepository } from '../../remna/api/node.repository.js';
import { Settings } from '../../settings/settings.js';
import { toToolError } from '../../toolkit/tool-error.js';
import { CallScope } from '../../upstream/call-scope.js';
import { ConsoleRights } from './console-rights.js';

const HISTORY_HOURS = 48;
const PANEL_TIMEOUT_MS = 4000;

/** A figure that the caller may not see is null. */
export interface Overview {
  counts: Record<'plans' | 'attempts' | 'incidents' | 'runningJobs' | 'pausedJobs', number | null>;
  caps: { name: keyof QuotaUsage; used: number; limit: number }[] | null;
}

export interface NodeOverview {
  uuid: string;
  name: string;
  state: 'connected' | 'disconnected' | 'disabled';
  users_online: number | null;
  /** Hourly means, oldest first; null for an hour without a sample. */
  history: (number | null)[];
}

@Injectable()
export class OverviewService {
  constructor(
    private readonly rights: ConsoleRights,
    private readonly approvals: ApprovalService,
    private readonly attempts: UnclosedAttempts,
    private readonly incidents: IncidentRepository,
    private readonly jobs: JobRepository,
    private readonly history: HistoryRepository,
    private readonly nodes: NodeRepository,
    private readonly onlineCounts: OnlineCountRepository,
    private readonly settings: Settings,
  ) {}

  /** Reads the store alone, so that it can be polled. */
  async getOverview(caller: RemoteCaller): Promise<Overview> {
    const rights = this.rights.getRights(caller);
    return {
      counts: {
        plans: rights.approve ? (await this.approvals.countOpenPlans()).waiting : null,
        attempts: rights.approve ? await this.attempts.countAttempts() : null,
        incidents: rights.incidents ? (await this.incidents.listByStates(['open'])).length : null,
        runningJobs: rights.jobs ? await this.countJobs(ACTIVE_STATUSES) : null,
        pausedJobs: rights.jobs ? await this.countJobs(['paused']) : null,
      },
      caps: rights.caps ? await this.listDailyCaps(caller) : null,
    };
  }

  async listNodes(): Promise<NodeOverview[]> {
    const nodes = await CallScope.runInScope({ timeoutMs: PANEL_TIMEOUT_MS }, () =>
      this.nodes.listNodes(),
    ).catch((error: unknown) => Promise.reject(toToolError(error)));
    const histories = await this.onlineCounts.readHourlyMeans(HISTORY_HOURS);
    return nodes.map(({ uuid, name, isDisabled, isConnected, usersOnline }) => ({
      uuid,
      name,
      state: isDisabled ? 'disabled' : isConnected ? 'connected' : 'disconnected',
      users_online: isConnected ? usersOnline : null,
      history: histories.get(uuid) ?? [],
    }));
  }

  private async countJobs(statuses: readonly JobStatus[]): Promise<number | null> {
    return (await this.jobs.listJobs(statuses, { limit: 1 })).total;
  }

  private async listDailyCaps({ name }: RemoteCaller): Promise<Overview['caps']> {
    const { total } = await this.history.getDailyUsage(name);
    return DAILY_CAPS.map(({ stake, variable }) => ({
      name: stake,
      used: total[stake].toNumber(),
      limit: this.settings.values[variable],
    }));
  }
}

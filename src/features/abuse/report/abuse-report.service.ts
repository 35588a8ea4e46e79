import { Injectable } from '@nestjs/common';
import { compact, mapValues } from 'es-toolkit';
import { DeviceRepository, MAX_TOP_USERS } from '../../../remna/api/device.repository.js';
import { PanelUserRepository } from '../../../remna/api/panel-user.repository.js';
import { Settings } from '../../../settings/settings.js';
import {
  type NextCall,
  paginateRows,
  type ReadContext,
  readWithinDeadline,
  toListing,
} from '../../../toolkit/index.js';
import type { PageRequest } from '../../../upstream/page.js';
import { GuardHookClient } from '../api/guard-hook.client.js';
import { DEVICE_RULE, OutlierDetector, TRAFFIC_RULE } from '../detectors/outlier.detector.js';
import { RepeatedTrialDetector, TRIAL_LOOKBACK_DAYS } from '../detectors/repeated-trial.detector.js';
import { SharedDeviceDetector, toSharedDeviceFindings } from '../detectors/shared-device.detector.js';
import { TORRENT_LOOKBACK_DAYS, TorrentDetector } from '../detectors/torrent.detector.js';
import type { AbuseReport, EvidenceKind, Suspect } from '../suspects/abuse-report.schema.js';
import { AccountOwnerService } from '../suspects/account-owner.service.js';
import { type Finding, rankSuspects } from '../suspects/suspects.js';

const MAX_TOP_DEVICES = 25;

const RULES = {
  shared_device: 'One device id on the accounts of several customers.',
  repeated_trial: `Several clients who each began with a trial share a device, or one ordered a trial again within ${TRIAL_LOOKBACK_DAYS} days without paying.`,
  device_outlier: `At least ${DEVICE_RULE.atLeast} devices, ${DEVICE_RULE.timesAverage} times the average, and more than the account's own limit.`,
  traffic_outlier: `At least ${TRAFFIC_RULE.atLeastGiB} GiB in ${TRAFFIC_RULE.days} days, and ${TRAFFIC_RULE.timesMedian} times the median.`,
  torrent_reports: `Reported in the last ${TORRENT_LOOKBACK_DAYS} days by a node that runs the torrent blocker.`,
  addresses: 'Never evidence: mobile users change them all day.',
};

@Injectable()
export class AbuseReportService {
  constructor(
    private readonly settings: Settings,
    private readonly panelUsers: PanelUserRepository,
    private readonly inventory: DeviceRepository,
    private readonly sharedDevices: SharedDeviceDetector,
    private readonly trials: RepeatedTrialDetector,
    private readonly outliers: OutlierDetector,
    private readonly torrents: TorrentDetector,
    private readonly owners: AccountOwnerService,
    private readonly hook: GuardHookClient,
  ) {}

  async buildReport(pageRequest: PageRequest, context: ReadContext): Promise<AbuseReport> {
    const [checks, top, users, hook] = await Promise.all([
      this.runChecks(context),
      context.readSource('topDevices', this.inventory.listTopUsers(MAX_TOP_USERS)),
      context.readSource('stats', this.panelUsers.listPage({ limit: 1 })),
      this.hook.fetchReport(context),
    ]);
    const suspects = rankSuspects(await this.attachOwners(context, compact(Object.values(checks)).flat()));
    const complete = context.degraded.length === 0 && context.warnings.length === 0;
    return {
      complete,
      findings: mapValues(checks, (findings) => findings?.length ?? null),
      suspects:
        suspects.length > 0 || (context.degraded.length === 0 && Object.values(checks).some(Boolean))
          ? toListing(paginateRows(suspects, pageRequest), pageRequest)
          : null,
      rules: RULES,
      hook: hook.state,
      report: hook.report,
      topDevices: top.value?.rows.slice(0, MAX_TOP_DEVICES) ?? null,
      stats: users.ok ? { users: { totalUsers: users.value.total } } : null,
      next: suspects.slice(0, 1).flatMap(suggestNextCall),
    };
  }

  /** The findings of one check, or null if it could not run. `context` then says why. */
  async listFindings(kind: EvidenceKind, context: ReadContext): Promise<Finding[] | null> {
    if (kind === 'device_outlier') return this.outliers.findDeviceOutliers(context);
    if (kind === 'traffic_outlier') return this.outliers.findTrafficOutliers(context);
    if (kind === 'torrent_reports') return this.torrents.findOffenders(context);
    const devices = await this.sharedDevices.findSharedDevices();
    if (kind === 'repeated_trial') return this.trials.findRepeatedTrials(devices ?? []);
    return devices?.flatMap(toSharedDeviceFindings) ?? null;
  }

  /** A check that could not run is null. */
  private async runChecks(context: ReadContext): Promise<Record<EvidenceKind, Finding[] | null>> {
    const runCheck = async <T>(withheld: string, read: () => Promise<T>): Promise<T | null> =>
      (await readWithinDeadline(context, withheld, read)).value ?? null;
    const [devices, device_outlier, traffic_outlier, torrent_reports] = await Promise.all([
      readWithinDeadline(context, 'shared_device and repeated_trial', () =>
        this.sharedDevices.findSharedDevices(),
      ),
      runCheck('device_outlier', () => this.outliers.findDeviceOutliers(context)),
      runCheck('traffic_outlier', () => this.outliers.findTrafficOutliers(context)),
      runCheck('torrent_reports', () => this.torrents.findOffenders(context)),
    ]);
    const hasShm = this.settings.hasBackend('shm');
    if (!hasShm)
      context.addWarning(
        'shm_absent',
        "SHM is not configured, so repeated_trial is skipped, and one client's accounts may count as several customers.",
      );
    const repeated_trial =
      hasShm && devices.ok
        ? await runCheck('repeated_trial', () => this.trials.findRepeatedTrials(devices.value ?? []))
        : null;
    const shared_device = devices.value?.flatMap(toSharedDeviceFindings) ?? null;
    return { repeated_trial, shared_device, torrent_reports, traffic_outlier, device_outlier };
  }

  private async attachOwners(context: ReadContext, findings: Finding[]): Promise<Finding[]> {
    const unowned = findings.flatMap(({ subject }) => (subject.shm_user_id ? [] : (subject.account ?? [])));
    const owners = await context.readSource(
      'shm_user_id of suspects',
      this.owners.findClientIds(unowned.map((each) => each.username)),
    );
    return findings.map(({ subject: { shm_user_id, account }, evidence }) => ({
      subject: { shm_user_id: shm_user_id ?? owners.value?.get(account?.username ?? '') ?? null, account },
      evidence,
    }));
  }
}

function suggestNextCall({ shm_user_id, accounts: [account] }: Suspect): NextCall {
  const why = 'Inspect the first suspect before acting: evidence is not proof';
  return shm_user_id
    ? { tool: 'client_overview', arguments: { shm_user_id }, why }
    : { tool: 'subscription_inspect', arguments: { user_id: account?.id }, why };
}

import { Injectable } from '@nestjs/common';
import { attemptAsync, withTimeout } from 'es-toolkit';
import type { PanelUser } from '../../../remna/api/panel-user.schema.js';
import { type Reach, ReachService } from '../../../remna/domain/access/reach.service.js';
import {
  type ConnectionEvidence,
  findConnectionProblem,
} from '../../../remna/domain/connectivity/connection-problem.js';
import { DeviceLimitService } from '../../../remna/domain/connectivity/device-limit.service.js';
import { selectDeadRoutes, warnOfMismatchedRoutes } from '../../../remna/domain/connectivity/host-routes.js';
import { type LastUse, LastUseService } from '../../../remna/domain/connectivity/last-use.service.js';
import { CHECK_SKIPPED } from '../../../remna/domain/connectivity/optional-check.js';
import {
  isMihomoApp,
  RealityCompatibilityService,
} from '../../../remna/domain/connectivity/reality-compatibility.service.js';
import { WorkerHealthService } from '../../../remna/domain/connectivity/worker-health.service.js';
import type { CallerProfile } from '../../../remna/domain/hostname-mask.js';
import { Settings } from '../../../settings/settings.js';
import type { ReadContext } from '../../../toolkit/index.js';
import { CallScope } from '../../../upstream/call-scope.js';
import type { ServerCheckSummary } from '../../infrastructure/diagnosis/node-diagnosis.schema.js';
import { OutboundCheckService } from '../../infrastructure/diagnosis/outbound-check.service.js';
import {
  summarizeServerCheck,
  ServerCheckService,
} from '../../infrastructure/diagnosis/server-check.service.js';
import type { Verdict } from './verdicts.js';

/** A verdict is given without Hetzner too, so an outage there must not delay it. */
const SERVER_CHECK_DEADLINE_SHARE = 0.2;
const OUTBOUND_CHECK_TIMEOUT_MS = 3000;

export interface Connectivity extends ConnectionEvidence {
  verdict: Verdict;
  lastUse: LastUse;
  /** Each granted node with its server, when none works. Null when Hetzner could not be read. */
  deadNodes?: ServerCheckSummary[] | null;
}

export interface ConnectivityOptions {
  /** A bot gets masked node names, and causes no request to Hetzner. */
  profile: CallerProfile;
}

/** Collects the evidence on whether an otherwise valid account can connect. */
@Injectable()
export class ConnectivityChecker {
  constructor(
    private readonly deviceLimits: DeviceLimitService,
    private readonly userReach: ReachService,
    private readonly workerHealth: WorkerHealthService,
    private readonly lastUses: LastUseService,
    private readonly realityCompatibility: RealityCompatibilityService,
    private readonly settings: Settings,
    private readonly serverChecks: ServerCheckService,
    private readonly outboundChecks: OutboundCheckService,
  ) {}

  async checkConnectivity(
    context: ReadContext,
    account: PanelUser,
    { profile }: ConnectivityOptions,
  ): Promise<Connectivity> {
    const [{ value: reach }, devices, worker, lastUse] = await Promise.all([
      context.readSource('reachable nodes', this.getReach(account)),
      this.deviceLimits.checkLimit(context, account),
      this.workerHealth.readState(context),
      this.lastUses.readLastUse(context, account, profile),
    ]);
    const canCheckServers = reach && profile !== 'bot' && this.settings.hasBackend('hetzner');
    const blockedNodeUuids = canCheckServers ? await this.listBlockedNodeUuids(context, reach) : undefined;
    const evidence = { reach, devices, worker, blockedNodeUuids };
    const verdict = findConnectionProblem(account, evidence) ?? 'ok';
    if (verdict === 'ok') warnOfPartialFaults(context, account, evidence);
    if (reach && isMihomoApp(lastUse.lastApp?.name))
      await this.realityCompatibility.warnOfRejectedApps(
        context,
        reach.live.map(({ uuid }) => uuid),
      );
    const deadNodes =
      canCheckServers && verdict === 'no_reachable_node'
        ? await this.checkNodeServers(context, reach)
        : undefined;
    return { ...evidence, verdict, lastUse, deadNodes };
  }

  /** It depends on the squads alone, so a client's accounts in the same squads share one request. */
  private getReach(account: PanelUser): Promise<Reach> {
    const squadUuids = account.activeInternalSquads.map(({ uuid }) => uuid).toSorted();
    return CallScope.getCurrent().deduplicateRead(`reach of ${squadUuids.join()}`, () =>
      this.userReach.getReach(account.id, account),
    );
  }

  private async listBlockedNodeUuids(context: ReadContext, { live }: Reach): Promise<string[] | undefined> {
    const [, checks] = await attemptAsync(() =>
      withTimeout(() => this.outboundChecks.listBlockedNodes(live), OUTBOUND_CHECK_TIMEOUT_MS),
    );
    if (!checks)
      context.addWarning(CHECK_SKIPPED, "Not checked: the nodes' firewalls, which Hetzner did not return.");
    return checks?.map(({ node }) => node.uuid);
  }

  private async checkNodeServers(
    context: ReadContext,
    { granted }: Reach,
  ): Promise<Connectivity['deadNodes']> {
    const checks = CallScope.runWithTimeFraction(SERVER_CHECK_DEADLINE_SHARE, () =>
      this.serverChecks.checkServers(granted),
    );
    return (await context.readSource("the nodes' servers", checks)).value?.map(summarizeServerCheck) ?? null;
  }
}

/** Faults that leave the account some way to connect, and may still be what the customer sees. */
function warnOfPartialFaults(
  context: ReadContext,
  { id }: PanelUser,
  { reach, devices, blockedNodeUuids = [] }: ConnectionEvidence,
): void {
  const routes = reach?.routes ?? [];
  const deadCount = selectDeadRoutes(routes).length;
  warnOfMismatchedRoutes(context, routes);
  if (deadCount > 0)
    context.addWarning(
      'some_hosts_dead',
      `${deadCount} of the ${routes.length} hosts of account ${id} lead to nodes that are down.`,
    );
  if (blockedNodeUuids.length > 0)
    context.addWarning(
      'some_nodes_outbound_blocked',
      `Firewalls close the outbound traffic of ${blockedNodeUuids.length} of the nodes of account ${id}.`,
      'ops_digest lists them.',
    );
  if (devices.usage?.enforced && devices.usage.used === 0)
    context.addWarning(
      'no_device_registered',
      `Account ${id} has no registered device. The panel refuses an app that sends no device id, and does not log that.`,
    );
}

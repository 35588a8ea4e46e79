import { Injectable } from '@nestjs/common';
import { type OptionalRoute, PanelSystemRepository } from '../../remna/api/system.repository.js';
import { PanelUserRepository } from '../../remna/api/panel-user.repository.js';
import { Settings } from '../../settings/settings.js';
import type { ReadContext } from '../../toolkit/index.js';
import type { Capability } from './platform-report.schema.js';
import {
  NOT_CONFIGURED,
  classifyOutcome,
  toReachability,
  type SystemProbe,
  warnOfOldVersion,
} from './probe-result.js';

const MINIMUM_VERSION = '3.0.0';
const RECENT_RESTART_SECONDS = 300;
/** Shorter than the panel's minimum username length. */
const INVALID_USERNAME = '-';

const UNKNOWN_CAPABILITIES: Record<string, Capability> = {
  'remna.subscriptionRequestHistory': 'unknown',
  'remna.realtimeBandwidth': 'unknown',
  'remna.nodeIntegrations': 'unknown',
  'remna.sharedLists': 'unknown',
};

@Injectable()
export class PanelProbe {
  constructor(
    private readonly settings: Settings,
    private readonly installation: PanelSystemRepository,
    private readonly panelUsers: PanelUserRepository,
  ) {}

  async probeSystem(context: ReadContext): Promise<SystemProbe<'remna'>> {
    const unknownFields = { version: null, runtime: null };
    if (!this.settings.hasBackend('remna'))
      return { report: { ...NOT_CONFIGURED, ...unknownFields }, capabilities: UNKNOWN_CAPABILITIES };

    const [version, users] = await Promise.all([
      context.readSource("the panel's version", this.installation.version.getValue({ refresh: true })),
      classifyOutcome(this.panelUsers.findByUsernames([INVALID_USERNAME])),
    ]);
    // A token without the `system` scope cannot read the version, but can still read users.
    const lacksSystemScope = !version.ok && version.error.reason === 'scope_denied' && users === 'worked';
    const reachability = toReachability(
      context,
      'The panel',
      lacksSystemScope ? { ok: true, value: null } : version,
    );
    if (!version.ok)
      return { report: { ...reachability, ...unknownFields }, capabilities: UNKNOWN_CAPABILITIES };

    const [{ value: runtime }, history, realtimeBandwidth, nodeIntegrations, sharedLists] = await Promise.all(
      [
        context.readSource("the panel's uptime", this.installation.getRuntime()),
        context.readSource(
          'whether requests are recorded',
          this.installation.recordingSettings.getValue({ refresh: true }),
        ),
        this.probeRoute(context, 'realtimeBandwidth'),
        this.probeRoute(context, 'nodeIntegrations'),
        this.probeRoute(context, 'sharedLists'),
      ],
    );
    warnOfOldVersion(context, 'The panel', version.value, MINIMUM_VERSION);
    if (users === 'filter_ignored')
      context.addWarning(
        'user_filter_not_applied',
        'The panel ignores filters, so lookups by username will fail.',
      );
    if (runtime && runtime.youngestUptimeSeconds < RECENT_RESTART_SECONDS) {
      context.addWarning(
        'panel_recently_restarted',
        'The panel has just restarted, so nodes may still be reconnecting.',
      );
    }
    return {
      report: { ...reachability, version: version.value, runtime: runtime ?? null },
      capabilities: {
        'remna.subscriptionRequestHistory': history.ok ? !history.value.disableSrhRecords : 'unknown',
        'remna.realtimeBandwidth': realtimeBandwidth,
        'remna.nodeIntegrations': nodeIntegrations,
        'remna.sharedLists': sharedLists,
      },
    };
  }

  private async probeRoute(context: ReadContext, route: OptionalRoute): Promise<Capability> {
    const outcome = await classifyOutcome(this.installation.probeRoute(route));
    if (outcome === 'worked') return true;
    // A missing route answers 400 when its last segment matches another route's path parameter.
    if (outcome === 'route_absent' || outcome === 'rejected') {
      if (route !== 'realtimeBandwidth')
        context.addWarning(
          'extension_api_unavailable',
          `This panel has no ${route} route; it was added in 3.3.`,
        );
      return false;
    }
    context.addWarning(
      outcome === 'scope_denied' ? 'extension_scope_denied' : 'extension_probe_failed',
      `${route} could not be probed: ${outcome}.`,
    );
    return 'unknown';
  }
}

import { Injectable } from '@nestjs/common';
import type { ReadContext } from '../../../toolkit/index.js';
import { NodeRepository } from '../../api/node.repository.js';
import type { NodeReality } from '../../api/node.schema.js';

/** From this version, Xray's REALITY defaults `minClientVer` to `DEFAULT_MIN_CLIENT_VERSION`. */
const FIRST_STRICT_XRAY_VERSION = '26.7.11';
const DEFAULT_MIN_CLIENT_VERSION = '26.3.27';
/** What mihomo announces in the handshake, whatever its own version is. */
const MIHOMO_CLIENT_VERSION = '1.8.2';

export function isMihomoApp(name: string | null | undefined): boolean {
  return /clash|mihomo/i.test(name ?? '');
}

/** Finds the REALITY inbounds that reject Clash apps, which neither the node nor the panel logs. */
@Injectable()
export class RealityCompatibilityService {
  constructor(private readonly nodes: NodeRepository) {}

  async warnOfRejectedApps(context: ReadContext, nodeUuids: readonly string[]): Promise<void> {
    const { value: nodes = [] } = await context.readSource(
      "the inbounds' minClientVer",
      this.nodes.listRealitySettings(),
    );
    const nodeCount = nodes.filter((node) => nodeUuids.includes(node.uuid) && rejectsMihomo(node)).length;
    if (nodeCount > 0)
      context.addWarning(
        'reality_rejects_clash',
        `On ${nodeCount} of ${nodeUuids.length} nodes, a REALITY inbound rejects Clash (mihomo) apps: its minClientVer is above ${MIHOMO_CLIENT_VERSION}, as it is by default from Xray ${FIRST_STRICT_XRAY_VERSION}.`,
        `Set realitySettings.minClientVer to "${MIHOMO_CLIENT_VERSION}" in the config profile, or have these customers use an Xray-based app.`,
      );
  }
}

function rejectsMihomo({ versions, configProfile }: NodeReality): boolean {
  const isStrict = versions != null && compareVersions(versions.xray, FIRST_STRICT_XRAY_VERSION) >= 0;
  return configProfile.activeInbounds.some(({ security, rawInbound }) => {
    const settings = security === 'reality' ? rawInbound?.streamSettings.realitySettings : undefined;
    const minimum = settings && (settings.minClientVer || (isStrict && DEFAULT_MIN_CLIENT_VERSION));
    return minimum && compareVersions(minimum, MIHOMO_CLIENT_VERSION) > 0;
  });
}

function compareVersions(left: string, right: string): number {
  return left.replace(/^v/, '').localeCompare(right, 'en', { numeric: true });
}

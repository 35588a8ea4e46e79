import { isEqual, mapValues, maxBy } from 'es-toolkit';
import type { ReadContext } from '../../../toolkit/index.js';
import type { Host } from '../../api/host.schema.js';
import type { Inbound } from '../../api/node.schema.js';
import type { InternalSquad } from '../../api/squad.repository.js';
import { isHostListed, isSquadAdmitted } from '../hosts/host-rules.js';
import type { SubscriptionHosts } from './server-status.schema.js';

/** The protocols and transports that each of the panel's subscription generators omits. */
const UNSUPPORTED_BY_FORMAT = {
  XRAY_JSON: [] as string[],
  XRAY_BASE64: [],
  MIHOMO: ['kcp'],
  STASH: ['kcp', 'xhttp'],
  CLASH: ['kcp', 'xhttp', 'hysteria', 'vless'],
  SINGBOX: ['kcp', 'xhttp'],
};

interface SubscriptionEntry {
  host: Host;
  inbound: Inbound;
}

/** The host names that a member of the largest squad finds in each kind of app. Null without any squad. */
export function summarizeSubscription(
  context: ReadContext,
  hosts: Host[],
  squads: InternalSquad[],
): SubscriptionHosts | null {
  const largestSquad = maxBy(squads, ({ membersCount }) => membersCount);
  if (!largestSquad) return null;
  const entries = listSquadEntries(largestSquad, hosts);
  const byType = mapValues(UNSUPPORTED_BY_FORMAT, (unsupported, type) =>
    entries
      .filter(({ host }) => !host.excludeFromSubscriptionTypes.includes(type))
      .filter(({ inbound }) => !unsupported.some((name) => name === inbound.type || name === inbound.network))
      .map(({ host }) => host.remark),
  );

  const listedHosts = entries.map(({ host }) => host);
  const hasDifferentEntries = (squad: InternalSquad): boolean =>
    !isEqual(listSquadEntries(squad, hosts), entries);
  if (squads.some((squad) => squad.membersCount > 0 && hasDifferentEntries(squad)))
    context.addWarning(
      'subscription_varies_by_squad',
      'These are the hosts of the largest squad; other squads get others.',
    );
  if (Object.values(byType).some(({ length }) => length < entries.length))
    context.addWarning(
      'subscription_format_by_client_rules',
      "The hosts differ by format, which the panel's rules choose for each app.",
    );
  if (listedHosts.some(({ remark }) => remark.includes('{{')))
    context.addWarning('remark_templated', 'Some host names are templates, which customers see expanded.');
  if (listedHosts.some(({ shuffleHost }) => shuffleHost))
    context.addWarning('host_order_shuffled', 'Customers get some of these hosts in a random order.');
  if (listedHosts.some(({ mapper }) => Object.keys(mapper ?? {}).length > 0))
    context.addWarning(
      'host_mapper_present',
      'A mapper can change what an app gets for some of these hosts.',
    );

  const { XRAY_JSON: xray_json, MIHOMO: mihomo, SINGBOX: singbox, XRAY_BASE64: base64 } = byType;
  return { hostsByClient: { xray_json, mihomo, singbox, base64 }, hostsByType: byType };
}

function listSquadEntries(squad: InternalSquad, hosts: Host[]): SubscriptionEntry[] {
  return hosts.flatMap((host) => {
    const inbound = squad.inbounds.find(({ uuid }) => uuid === host.inbound.configProfileInboundUuid);
    return inbound && isHostListed(host) && isSquadAdmitted(host, squad.uuid) ? [{ host, inbound }] : [];
  });
}

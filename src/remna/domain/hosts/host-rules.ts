import { ToolError } from '../../../toolkit/index.js';
import { type Host, type HostRecord, type HostSettings, hostSettingsSchema } from '../../api/host.schema.js';

/** Together they identify a host whose uuid is not known. */
export const HOST_IDENTITY_FIELDS = ['remark', 'address', 'port', 'inbound'] as const;

export type HostIdentity = Pick<HostRecord, (typeof HOST_IDENTITY_FIELDS)[number]>;

/** A hidden host reaches clients only through a template that names it. */
export function isHostListed({ isDisabled, isHidden }: Host): boolean {
  return !isDisabled && !isHidden;
}

/** A user gets a host when any one of their squads both grants its inbound and is admitted by it. */
export function isSquadAdmitted({ internalSquads: { mode, squads } }: Host, squadUuid: string): boolean {
  return squads.includes(squadUuid) === (mode === 'ALLOW_ONLY');
}

export function getHostSettings(host: HostRecord): HostSettings {
  return hostSettingsSchema.parse(host);
}

export function getInboundUuid({ inbound }: Pick<Host, 'inbound'>): string | null {
  return inbound.configProfileInboundUuid;
}

export function requireHost(hosts: HostRecord[], uuid: string): HostRecord {
  const host = hosts.find((candidate) => candidate.uuid === uuid);
  if (!host) throw new ToolError('target_not_found', `There is no such host: ${uuid}`);
  return host;
}

/** Whether `host` is enabled and none of `otherHosts` is enabled on the same inbound. */
export function isOnlyEnabledHost(host: HostRecord, otherHosts: HostRecord[]): boolean {
  const isEnabledOnInbound = (candidate: HostRecord): boolean =>
    !candidate.isDisabled && getInboundUuid(candidate) === getInboundUuid(host);
  return getInboundUuid(host) !== null && isEnabledOnInbound(host) && !otherHosts.some(isEnabledOnInbound);
}

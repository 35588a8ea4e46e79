import { requireSuccess, type SystemsApi } from './systems-api.js';
import { generateUniqueName } from './unique.js';

export const NAME_PREFIX = 'HQVPN_';
export const STORAGE_PREFIX = 'vpn_mrzb_';

const KNOWN_PREFIXES = [NAME_PREFIX, 'us_'];

/** A user as the panel's API shows it. */
export interface ScenarioPanelUser {
  id: number;
  username: string;
  status: string;
  expireAt: string;
  shortUuid: string;
  subscriptionUrl: string;
  [field: string]: unknown;
}

export async function findPanelUser(
  api: SystemsApi,
  username: string,
): Promise<ScenarioPanelUser | undefined> {
  const path = `users/by-username/${username}`;
  const response = await api.requestPanel('GET', path);
  return response.status === 404 ? undefined : requireSuccess(`Panel GET ${path}`, response).response;
}

/** A panel that has served another SHM may already have users named after a new service's id. */
export async function deleteStaleUsers(api: SystemsApi, userServiceId: number): Promise<void> {
  for (const prefix of KNOWN_PREFIXES) {
    const staleUser = await findPanelUser(api, `${prefix}${userServiceId}`);
    if (staleUser) await api.requestPanelData('DELETE', `users/${staleUser.id}`);
  }
}

/** Returns a squad with inbounds, on a connected node if the panel has one. Creates the squad if none exists. */
export async function ensureWorkingSquad(api: SystemsApi): Promise<string> {
  const [{ internalSquads }, nodes] = await Promise.all([
    api.requestPanelData('GET', 'internal-squads'),
    api.requestPanelData('GET', 'nodes'),
  ]);
  const served: string[] = nodes
    .filter((node: any) => node.isConnected && !node.isDisabled)
    .flatMap((node: any) => node.configProfile.activeInbounds.map((inbound: any) => inbound.uuid));
  const isServed = (inbound: any) => served.length === 0 || served.includes(inbound.uuid);
  const squad = internalSquads.find((candidate: any) => candidate.inbounds.some(isServed));
  if (squad) return squad.uuid;

  const { configProfiles } = await api.requestPanelData('GET', 'config-profiles');
  const inbounds = configProfiles.flatMap((profile: any) =>
    profile.inbounds.filter(isServed).map((inbound: any) => inbound.uuid),
  );
  return (await api.requestPanelData('POST', 'internal-squads', { name: generateUniqueName(), inbounds }))
    .uuid;
}

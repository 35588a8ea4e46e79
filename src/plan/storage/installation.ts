import type { Settings } from '../../settings/settings.js';
import { BACKEND_VARIABLES } from '../../settings/variables.js';
import { toInstallationKey } from '../../store/columns.js';
import type { Plan } from '../plan.js';

export function getInstallationKey({ target, installation }: Pick<Plan, 'target' | 'installation'>): string {
  return toInstallationKey(target.system, installation);
}

/** Installations can share a store, and each sees only the rows of its own backends. */
export function listInstallationKeys(settings: Settings): string[] {
  return Object.keys(BACKEND_VARIABLES).map((system) =>
    toInstallationKey(system, settings.getInstallationId(system)),
  );
}

import { union } from 'es-toolkit';
import { splitName } from './username-mapper.js';

/** The prefixes that SHM's own web client, bot and guides use. The first is the default. */
export const STANDARD_STORAGE_PREFIXES = ['vpn_mrzb_', 'vpn_remna_', 'vpn_remnawave_'] as const;

/** Customers can create rows, and each row costs a request. */
const MAX_ROWS_PER_SERVICE = 8;

/** Which of a client's storage rows may hold a service's link: those named `<prefix><user_service_id>`. */
export class StorageKeys {
  /** Rows under these prefixes hold nothing but links. */
  readonly linkPrefixes: readonly string[];

  constructor(
    /** The current one first. */
    readonly configuredPrefixes: readonly string[],
    /** Whether a setting excludes all prefixes but `linkPrefixes`. */
    readonly isFixed: boolean,
  ) {
    this.linkPrefixes = union(configuredPrefixes, STANDARD_STORAGE_PREFIXES);
  }

  getDefaultName(userServiceId: number): string {
    return `${this.configuredPrefixes[0]}${userServiceId}`;
  }

  isLinkName(name: string, userServiceId: number): boolean {
    return this.linkPrefixes.some((prefix) => prefix + userServiceId === name);
  }

  isConfiguredName(name: string, userServiceId: number): boolean {
    return this.configuredPrefixes.some((prefix) => prefix + userServiceId === name);
  }

  /** Those of a client's row `names` that are named after the service, under `linkPrefixes` first. */
  selectNames(userServiceId: number, names: readonly string[]): string[] {
    const linkNames = this.linkPrefixes.map((prefix) => prefix + userServiceId);
    return union(
      linkNames.filter((name) => names.includes(name)),
      names.filter((name) => splitName(name)?.id === userServiceId).toSorted(),
    ).slice(0, MAX_ROWS_PER_SERVICE);
  }
}

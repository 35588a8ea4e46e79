import { lookup } from 'node:dns/promises';
import type { Provider } from '@nestjs/common';
import { attemptAsync, withTimeout } from 'es-toolkit';
import { isPrivateHost } from '../settings/backend-url.js';
import { Settings } from '../settings/settings.js';

const TIMEOUT_MS = 2000;

/** RFC 2606 reserves these names, so no server has one. */
const RESERVED_NAME = /(^|\.)(example\.(com|net|org)|example|invalid|test)$/;

export abstract class NameResolver {
  /** Empty when `name` does not resolve within `TIMEOUT_MS`. */
  abstract resolveName(name: string): Promise<string[]>;
}

class SystemResolver extends NameResolver {
  async resolveName(name: string): Promise<string[]> {
    if (RESERVED_NAME.test(name)) return [];
    const [, records] = await attemptAsync(() => withTimeout(() => lookup(name, { all: true }), TIMEOUT_MS));
    return records?.map(({ address }) => address) ?? [];
  }
}

class LocalhostResolver extends SystemResolver {
  override async resolveName(name: string): Promise<string[]> {
    return name === 'localhost' ? super.resolveName(name) : [];
  }
}

/** A private HETZNER_API_BASE is a simulator, whose host names must not be sent to real name servers. */
export const NAME_RESOLVER: Provider = {
  provide: NameResolver,
  inject: [Settings],
  useFactory: ({ values }: Settings): NameResolver => {
    const { hostname } = new URL(values.HETZNER_API_BASE);
    return isPrivateHost(hostname) ? new LocalhostResolver() : new SystemResolver();
  },
};

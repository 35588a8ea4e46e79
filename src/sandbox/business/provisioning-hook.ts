import type { SandboxClock } from '../clock.js';
import { PanelError, type PanelState, type PanelUser } from '../remna/panel-state.js';
import type { ServiceRow } from '../shm/db/rows.js';
import { toNumber, toObject, toText, parseJson } from '../shm/json.js';
import type { ShmState } from '../shm/shm-state.js';
import type { OutgoingRequest, RemoteResponse } from '../shm/spool/http-exchange.js';
import { parseShmTime, toShmTime } from '../shm/time.js';
import {
  GRACE_MS,
  LEGACY_NAME_PREFIX,
  NAME_PREFIX,
  formatPanelDescription,
  STORAGE_PREFIX,
} from './conventions.js';
import { PanelSnapshot } from './panel-snapshot.js';

/** Simulates the operator's script that applies SHM events to the panel. */
export class ProvisioningHook {
  constructor(
    private readonly shm: ShmState,
    private readonly panel: PanelState,
  ) {}

  handleRequest(request: OutgoingRequest): RemoteResponse {
    const message = toObject(parseJson(request.content));
    const service = this.shm.services.requireRow(toNumber(message?.usi));
    try {
      return message?.event === 'CREATE'
        ? this.createUser(service)
        : this.applyEvent(service, toText(message?.event));
    } catch (error) {
      if (!(error instanceof PanelError)) throw error;
      return { code: error.status, body: { message: error.message, errorCode: error.errorCode } };
    }
  }

  private createUser(service: ServiceRow): RemoteResponse {
    const client = this.shm.clients.requireRow(service.user_id);
    const user = this.panel.addUser({
      username: `${NAME_PREFIX}${service.user_service_id}`,
      expireAt: computePanelExpiry(service, this.shm.clock),
      description: formatPanelDescription(client.user_id, client.login),
      activeInternalSquads: [this.panel.squads.main.uuid],
      createdAt: this.panel.clock.now(),
    });
    const snapshot = new PanelSnapshot(this.panel, user);
    this.shm.storage.saveEntry(service.user_id, formatStorageName(service), snapshot);
    return { code: 201, body: snapshot };
  }

  private applyEvent(service: ServiceRow, event: string): RemoteResponse {
    const user = this.requirePanelUser(service);
    if (event === 'REMOVE') {
      this.panel.deleteUser(user.id);
      this.shm.storage.removeEntry(service.user_id, formatStorageName(service));
      return { code: 200, body: { response: { isDeleted: true } } };
    }
    if (event === 'BLOCK') this.panel.disableUser(user.id);
    else
      this.panel.updateUser(user.id, {
        status: 'ACTIVE',
        expireAt: computePanelExpiry(service, this.shm.clock),
      });
    return { code: 200, body: new PanelSnapshot(this.panel, user) };
  }

  private requirePanelUser({ user_service_id }: ServiceRow): PanelUser {
    const { users } = this.panel;
    const user =
      users.findByUsername(`${NAME_PREFIX}${user_service_id}`) ??
      users.findByUsername(`${LEGACY_NAME_PREFIX}${user_service_id}`);
    if (!user) throw new PanelError('userNotFound');
    return user;
  }
}

export function computePanelExpiry({ expire }: ServiceRow, clock: SandboxClock): number {
  return parseShmTime(expire ?? toShmTime(clock.now())) + GRACE_MS;
}

export function formatStorageName({ user_service_id }: ServiceRow): string {
  return `${STORAGE_PREFIX}${user_service_id}`;
}

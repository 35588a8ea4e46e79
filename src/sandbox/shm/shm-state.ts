import { SandboxClock } from '../clock.js';
import { Billing } from './billing/billing.js';
import { Ledger } from './billing/ledger.js';
import { ServiceEvents } from './billing/service-events.js';
import { moveLoginsToAccounts } from './db/accounts.js';
import { ShmDatabase } from './db/database.js';
import { ADMIN, installDefaults } from './db/fresh-install.js';
import { Sessions } from './sessions.js';
import { HttpTransport } from './spool/http-transport.js';
import { MonitoringTables } from './db/monitoring-tables.js';
import { LocalTransport } from './spool/local-transport.js';
import { Network } from './spool/network.js';
import { SpoolQueue } from './db/spool-queue.js';
import { SpoolWorker } from './spool/spool-worker.js';

export type ShmVersion = '2.19.1' | '3.0' | '3.0.36';

export interface ShmOptions {
  clock?: SandboxClock;
  version?: ShmVersion;
  adminSecondFactor?: boolean;
  maxPageSize?: number;
}

const RELEASES: Record<ShmVersion, string> = {
  '2.19.1': '2.19.1-60facb7',
  '3.0': '3.0.0-3a13756',
  '3.0.36': '3.0.36-0000000',
};

/** One simulated SHM installation: its tables, and the parts that act on them. */
export class ShmState extends ShmDatabase {
  readonly isV3: boolean;
  readonly hasMonitoringRoutes: boolean;
  readonly monitoring = new MonitoringTables();
  readonly release: string;
  readonly maxPageSize: number;
  readonly sessions = new Sessions(this);
  readonly network = new Network();
  readonly queue = new SpoolQueue(this);
  readonly ledger = new Ledger(this);
  readonly serviceEvents = new ServiceEvents(this, this.queue);
  readonly billing = new Billing(this, this.ledger, this.serviceEvents, this.queue);
  readonly worker = new SpoolWorker(
    this,
    this.queue,
    this.billing,
    this.serviceEvents,
    new HttpTransport(this, this.network),
    new LocalTransport(this, this.network),
  );

  constructor({
    clock = new SandboxClock(),
    version = '2.19.1',
    adminSecondFactor = false,
    maxPageSize = Infinity,
  }: ShmOptions = {}) {
    super(clock);
    this.isV3 = version !== '2.19.1';
    this.hasMonitoringRoutes = version === '3.0.36';
    this.release = RELEASES[version];
    this.maxPageSize = maxPageSize;
    installDefaults(this, this.release);

    const admin = this.clients.requireRow(ADMIN.userId);
    this.sessions.setPassword(admin.user_id, ADMIN.password);
    if (adminSecondFactor) admin.settings = { otp: { enabled: 1, secret: 'EXAMPLEOTPSECRET' } };
    if (this.isV3) moveLoginsToAccounts(this, admin);
  }

  close(): void {
    this.queue.close();
    this.network.close();
  }
}

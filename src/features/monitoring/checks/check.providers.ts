import type { Provider, Type } from '@nestjs/common';
import { AccessCheck } from './access.check.js';
import { AttemptCheck } from './attempt.check.js';
import { BlockedServerCheck } from './blocked-server.check.js';
import type { Check } from './check.js';
import { ConnectivityCheck } from './connectivity.check.js';
import { ExpiryCheck } from './expiry.check.js';
import { HostingBillCheck } from './hosting-bill.check.js';
import { JobCheck } from './job.check.js';
import { NodeServerCheck } from './node-server.check.js';
import { NodeCheck } from './node.check.js';
import { NotificationCheck } from './notification.check.js';
import { OnlineCountCheck } from './online-count.check.js';
import { PaymentFlowCheck } from './payment-flow.check.js';
import { ProbeCheck } from './probe.check.js';
import { QueueCheck } from './queue.check.js';
import { TrafficOverageCheck } from './traffic-overage.check.js';
import { WorkerCheck } from './worker.check.js';

/** The order of findings of equal severity. */
const CHECK_CLASSES: Type<Check>[] = [
  NodeCheck,
  ProbeCheck,
  OnlineCountCheck,
  WorkerCheck,
  ConnectivityCheck,
  NodeServerCheck,
  BlockedServerCheck,
  QueueCheck,
  AccessCheck,
  PaymentFlowCheck,
  NotificationCheck,
  TrafficOverageCheck,
  HostingBillCheck,
  AttemptCheck,
  JobCheck,
  ExpiryCheck,
];

export const CHECKS = Symbol('CHECKS');

export const CHECK_PROVIDERS: Provider[] = [
  ...CHECK_CLASSES,
  { provide: CHECKS, inject: CHECK_CLASSES, useFactory: (...checks: Check[]) => checks },
];

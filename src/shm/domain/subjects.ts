import type { AccessChange, PaymentStatus, Subject } from '../../plan/index.js';
import type { ServiceState } from '../api/service.repository.js';
import { hasExpired } from './expiry.js';

export interface NamedClient {
  user_id: number;
  login?: string | null;
  full_name: string | null;
}

export type NamedService = Pick<ServiceState, 'user_service_id' | 'status' | 'expire'> & { name: string };

export function createClientSubject({ user_id, login, full_name }: NamedClient): Subject {
  const name = login && full_name ? `${login} (${full_name})` : login || full_name || `client ${user_id}`;
  return { system: 'shm', type: 'client', id: user_id, name };
}

export function createServiceSubject({ user_service_id, name }: NamedService): Subject {
  return { system: 'shm', type: 'service', id: user_service_id, name };
}

/** An expired service that is still ACTIVE or in PROGRESS may be about to renew, so it is `unknown`. */
export function getPaymentStatus(service: Pick<ServiceState, 'status' | 'expire'>): PaymentStatus {
  const { status, expire } = service;
  if (status === 'NOT PAID' || status === 'REMOVED') return 'unpaid';
  if (expire === null) return 'unknown';
  if (!hasExpired(service)) return 'paid';
  return status === 'BLOCK' ? 'unpaid' : 'unknown';
}

export function createAccessChange(
  service: NamedService,
  description: string,
  payment: PaymentStatus = getPaymentStatus(service),
): AccessChange {
  return { subject: createServiceSubject(service), description, payment };
}

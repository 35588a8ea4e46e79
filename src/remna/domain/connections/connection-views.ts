import { maxBy } from 'es-toolkit';
import type { ConnectionAddress } from '../../api/connection.repository.js';
import type { AddressCounts, AddressSummary, AddressView } from './connection.schema.js';

interface AddressList {
  ips: ConnectionAddress[];
}

export function getLastSeenMs({ ips }: AddressList): number {
  return Math.max(0, ...ips.map(({ lastSeen }) => Date.parse(lastSeen)));
}

/** An older node reports no timestamp, and the panel substitutes the Unix epoch. */
function toAddressView({ ip, lastSeen }: ConnectionAddress): AddressView {
  const lastSeenMs = Date.parse(lastSeen);
  if (lastSeenMs === 0) return { ip, lastSeen: null, secondsAgo: null };
  return { ip, lastSeen, secondsAgo: Math.max(0, Math.round((Date.now() - lastSeenMs) / 1000)) };
}

export function toConnectionView<Row extends AddressList>({
  ips,
  ...fields
}: Row): Omit<Row, 'ips'> & AddressSummary {
  const latest = maxBy(ips, ({ lastSeen }) => Date.parse(lastSeen));
  return { ...fields, lastSeen: latest ? toAddressView(latest).lastSeen : null, ips: ips.map(toAddressView) };
}

export function countAddresses(connections: AddressList[]): AddressCounts {
  const addresses = connections.flatMap(({ ips }) => ips.map(({ ip }) => ip));
  return { addresses: addresses.length, distinctAddresses: new Set(addresses).size };
}

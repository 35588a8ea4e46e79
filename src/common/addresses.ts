import { BlockList, isIP, isIPv6 } from 'node:net';

export type AddressFamily = 'ipv4' | 'ipv6';

/** Lower-cases `address`, and strips the brackets of an IPv6 address and the trailing dot of a name. */
export function normalizeAddress(address: string): string {
  return address
    .trim()
    .toLowerCase()
    .replace(/^\[(.*)\]$/, '$1')
    .replace(/\.$/, '');
}

export function getAddressFamily(addressOrRange: string): AddressFamily {
  return addressOrRange.includes(':') ? 'ipv6' : 'ipv4';
}

/** `range` is one address, or a range in CIDR form. All spellings of an IPv6 address are equal. */
export function containsAddress(range: string, address: string): boolean {
  const [base = '', bits = isIPv6(base) ? 128 : 32] = range.split('/');
  if (!isIP(base) || !isIP(address)) return false;
  const list = new BlockList();
  list.addSubnet(base, Number(bits), getAddressFamily(base));
  return list.check(address, getAddressFamily(address));
}

export function containsAnyAddress(range: string, addresses: readonly string[]): boolean {
  return addresses.some((address) => containsAddress(range, address));
}

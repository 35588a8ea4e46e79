import { normalizeAddress } from '../../../common/addresses.js';
import type { RecordSet, RecordSetKey, Zone } from '../../../hetzner/api/zone.repository.js';

export const ADDRESS_RECORD_TYPES = ['A', 'AAAA', 'CNAME'];

const UNDELEGATED_STATUSES = ['invalid', 'lame', 'unregistered'];
const MAX_CNAME_DEPTH = 8;

export interface DnsRecordSet {
  key: RecordSetKey;
  /** Fully qualified, without the trailing dot. */
  name: string;
  ttl: number;
  isProtected: boolean;
  values: string[];
}

/** Whether resolvers get their answers from this zone's record sets. */
export function isAuthoritative({ mode, authoritative_nameservers }: Zone): boolean {
  return (
    mode === 'primary' && !UNDELEGATED_STATUSES.includes(authoritative_nameservers.delegation_status ?? '')
  );
}

export function toDnsRecordSet(
  zone: Zone,
  { name, type, ttl, protection, records }: RecordSet,
): DnsRecordSet {
  const qualifyName = (text: string): string =>
    text === '@' ? zone.name : normalizeAddress(text.endsWith('.') ? text : `${text}.${zone.name}`);
  return {
    key: { id_or_name: zone.name, rr_name: name, rr_type: type },
    name: qualifyName(name),
    ttl: ttl ?? zone.ttl,
    isProtected: protection.change,
    values: records.map(({ value }) => (type === 'CNAME' ? qualifyName(value) : value)),
  };
}

/** The A and AAAA record sets that answer for `name`, through wildcards and CNAMEs. */
export function resolveRecordSets(recordSets: DnsRecordSet[], name: string, depth = 0): DnsRecordSet[] {
  const labels = name.split('.');
  const wildcards = labels.map((_, index) => ['*', ...labels.slice(index + 1)].join('.'));
  const owner = [name, ...wildcards].find((each) => recordSets.some((recordSet) => recordSet.name === each));
  const matches = recordSets.filter((recordSet) => recordSet.name === owner);
  const [alias] = matches.find(({ key }) => key.rr_type === 'CNAME')?.values ?? [];
  if (alias === undefined) return matches;
  return depth < MAX_CNAME_DEPTH ? resolveRecordSets(recordSets, alias, depth + 1) : [];
}

import type { ApiOperation } from '../../api/operations/operations.js';
import * as cost from '../pricing/operation-costs.js';
import { ADDRESS_CLASSIFICATIONS } from './addresses.js';
import type { Classification, ClassificationTable } from './classification.js';
import { DNS_CLASSIFICATIONS } from './dns.js';
import { FIREWALL_CLASSIFICATIONS } from './firewalls.js';
import { LOAD_BALANCER_CLASSIFICATIONS } from './load-balancers.js';
import { NETWORK_CLASSIFICATIONS } from './networks.js';
import { SERVER_CLASSIFICATIONS } from './servers.js';
import { STORAGE_CLASSIFICATIONS } from './storage.js';

export const CLASSIFICATIONS: Readonly<ClassificationTable> = {
  ...SERVER_CLASSIFICATIONS,
  ...STORAGE_CLASSIFICATIONS,
  ...FIREWALL_CLASSIFICATIONS,
  ...ADDRESS_CLASSIFICATIONS,
  ...LOAD_BALANCER_CLASSIFICATIONS,
  ...NETWORK_CLASSIFICATIONS,
  ...DNS_CLASSIFICATIONS,
};

/** No cap can be checked against an unknown cost, so these plans are refused even with approval off. */
const UNCLASSIFIED: Classification = {
  rules: [{ unpredictable: 'The effects of this operation are not classified.' }],
  addedCost: cost.estimateUnknown,
  sendsSecret: true,
  returnsSecret: true,
};

export function getClassification({ name }: Pick<ApiOperation, 'name'>): Classification {
  return CLASSIFICATIONS[name] ?? UNCLASSIFIED;
}

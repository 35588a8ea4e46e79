import type { Decimal } from 'decimal.js';
import type { PricedType, Pricing } from '../../api/pricing.repository.js';
import type { Fields, WriteContext } from '../state/change.js';
import { getField, matchesExpected, parseReference } from '../state/resource-state.js';
import {
  addBackupSurcharge,
  computeStoragePrice,
  getBackupRate,
  getIpPrice,
  getMonthlyPrice,
  getPrimaryIpPrice,
  ZERO_PRICE,
} from './list-prices.js';

/** A net monthly list price, or a change in one. Null when it cannot be established. */
export type CostEstimator = (context: WriteContext, pricing: Pricing) => Decimal | null;

/** Undefined when the location is omitted or given by id, so that the highest price applies. */
function getLocationName({ state, body }: WriteContext): string | undefined {
  const location: unknown =
    getField(state.location, 'name') ??
    getField(state.home_location, 'name') ??
    body.location ??
    body.home_location;
  return typeof location === 'string' && 'name' in parseReference(location) ? location : undefined;
}

function getTypePrice(types: PricedType[], idOrName: unknown, context: WriteContext): Decimal | null {
  return getMonthlyPrice(
    types.find((type) => matchesExpected(type, parseReference(idOrName))),
    getLocationName(context),
  );
}

function getServerPrice(type: unknown, context: WriteContext, pricing: Pricing): Decimal | null {
  return addBackupSurcharge(
    getTypePrice(pricing.server_types, type, context),
    context.state.backup_window,
    pricing,
  );
}

function getStoragePrice(prices: Pricing['volume'], gigabytes: unknown): Decimal | null {
  return typeof gigabytes === 'number' ? computeStoragePrice(prices, gigabytes) : null;
}

function subtractPrices(after: Decimal | null, before: Decimal | null): Decimal | null {
  return after && before && after.minus(before);
}

export const estimateUnknown: CostEstimator = () => null;

export const estimateServer: CostEstimator = (context, pricing) =>
  getServerPrice(getField(context.state.server_type, 'id'), context, pricing);

export const estimateNewServer: CostEstimator = (context, pricing) => {
  const network = (context.body.public_net ?? {}) as Fields;
  const allocatesIpv4 = network.enable_ipv4 !== false && !network.ipv4;
  const address = allocatesIpv4
    ? getIpPrice(pricing.primary_ips, 'ipv4', getLocationName(context))
    : ZERO_PRICE;
  return address && (getServerPrice(context.body.server_type, context, pricing)?.plus(address) ?? null);
};

export const estimateServerTypeChange: CostEstimator = (context, pricing) =>
  subtractPrices(
    getServerPrice(context.body.server_type, context, pricing),
    estimateServer(context, pricing),
  );

export const estimateBackups: CostEstimator = (context, pricing) =>
  getTypePrice(pricing.server_types, getField(context.state.server_type, 'id'), context)?.times(
    getBackupRate(pricing),
  ) ?? null;

/** The image size is unknown in advance, so the full disk size is priced. */
export const estimateNewImage: CostEstimator = ({ state, body }, { image }) =>
  body.type === 'backup' ? ZERO_PRICE : getStoragePrice(image, state.primary_disk_size);

export const estimateImage: CostEstimator = ({ state }, pricing) =>
  state.type === 'snapshot' ? getStoragePrice(pricing.image, state.image_size) : ZERO_PRICE;

export const estimateImageConversion: CostEstimator = ({ state, body }, pricing) =>
  body.type === 'snapshot' && state.type !== 'snapshot'
    ? getStoragePrice(pricing.image, state.image_size)
    : ZERO_PRICE;

export const estimateVolume: CostEstimator = ({ state, body }, pricing) =>
  getStoragePrice(pricing.volume, body.size ?? state.size);

export const estimateVolumeResize: CostEstimator = (context, pricing) =>
  subtractPrices(estimateVolume(context, pricing), getStoragePrice(pricing.volume, context.state.size));

export const estimateLoadBalancer: CostEstimator = (context, { load_balancer_types }) =>
  getTypePrice(
    load_balancer_types,
    context.body.load_balancer_type ?? getField(context.state.load_balancer_type, 'id'),
    context,
  );

export const estimateLoadBalancerTypeChange: CostEstimator = (context, pricing) =>
  subtractPrices(
    estimateLoadBalancer(context, pricing),
    estimateLoadBalancer({ ...context, body: {} }, pricing),
  );

export const estimateFloatingIp: CostEstimator = (context, { floating_ips }) =>
  getIpPrice(floating_ips, String(context.body.type ?? context.state.type), getLocationName(context));

export const estimatePrimaryIp: CostEstimator = (context, pricing) => {
  const type = String(context.body.type ?? context.state.type);
  return getPrimaryIpPrice(pricing, type, getLocationName(context));
};

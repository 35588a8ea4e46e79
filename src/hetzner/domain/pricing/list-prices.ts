import { Decimal } from 'decimal.js';
import type { MonthlyPrice, Pricing } from '../../api/pricing.repository.js';

export const ZERO_PRICE = new Decimal(0);

/** The net monthly price at `location`, or the highest price when `location` is undefined. Null when none is listed. */
export function getMonthlyPrice(
  item: { prices: MonthlyPrice[] } | undefined,
  location?: string,
): Decimal | null {
  const matchingPrices = (item?.prices ?? []).filter(
    (price) => price.location === (location ?? price.location),
  );
  return matchingPrices.length > 0
    ? Decimal.max(...matchingPrices.map(({ price_monthly }) => price_monthly.net))
    : null;
}

export function getIpPrice(prices: Pricing['primary_ips'], type: string, location?: string): Decimal | null {
  return getMonthlyPrice(
    prices.find((each) => each.type === type),
    location,
  );
}

/** Only IPv4 is charged for, so the price list may leave IPv6 out. */
export function getPrimaryIpPrice({ primary_ips }: Pricing, type: string, location?: string): Decimal | null {
  return getIpPrice(primary_ips, type, location) ?? (type === 'ipv6' ? ZERO_PRICE : null);
}

export function computeStoragePrice({ price_per_gb_month }: Pricing['volume'], gigabytes: number): Decimal {
  return new Decimal(price_per_gb_month.net).times(gigabytes);
}

/** The backup surcharge as a fraction of the server's price. */
export function getBackupRate({ server_backup }: Pricing): Decimal {
  return new Decimal(server_backup.percentage).div(100);
}

/** Backups are enabled exactly when `backupWindow` is set. */
export function addBackupSurcharge(
  price: Decimal | null,
  backupWindow: unknown,
  pricing: Pricing,
): Decimal | null {
  return price && backupWindow ? price.times(getBackupRate(pricing).plus(1)) : price;
}

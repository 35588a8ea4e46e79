import { Decimal } from 'decimal.js';

const VAT_PERCENT = 19;
const BILLED_HOURS_PER_MONTH = 625;
export const INCLUDED_TRAFFIC_BYTES = 20 * 2 ** 40;

export interface Location {
  id: number;
  name: string;
  description: string;
  country: string;
  city: string;
  latitude: number;
  longitude: number;
  network_zone: string;
}

export interface ServerType {
  id: number;
  name: string;
  cores: number;
  memory: number;
  disk: number;
  architecture: 'x86' | 'arm';
  prices: object[];
  [field: string]: unknown;
}

export const FALKENSTEIN: Location = buildLocation(1, 'fsn1', 'DE', 'Falkenstein', [50.476, 12.37]);
export const NUREMBERG: Location = buildLocation(2, 'nbg1', 'DE', 'Nuremberg', [49.452, 11.077]);
export const HELSINKI: Location = buildLocation(3, 'hel1', 'FI', 'Helsinki', [60.17, 24.938]);
export const LOCATIONS: Location[] = [FALKENSTEIN, NUREMBERG, HELSINKI];

// The prices are fictitious. The last type exceeds the default cap on added monthly cost.
export const SMALL_SERVER: ServerType = buildServerType(101, 'cx23', [2, 4, 40], '4');
export const MEDIUM_SERVER: ServerType = buildServerType(102, 'cx33', [4, 8, 80], '7');
export const SERVER_TYPES: ServerType[] = [
  SMALL_SERVER,
  MEDIUM_SERVER,
  buildServerType(103, 'cx43', [8, 16, 160], '12'),
  { ...buildServerType(104, 'cax11', [2, 4, 40], '4.5'), architecture: 'arm' },
  { ...buildServerType(105, 'ccx53', [32, 128, 600], '250'), cpu_type: 'dedicated' },
];

export const LOAD_BALANCER_TYPE = {
  id: 1,
  name: 'lb11',
  description: 'LB11',
  max_connections: 10_000,
  max_services: 5,
  max_targets: 25,
  max_assigned_certificates: 10,
  deprecated: null,
  deprecation: null,
  prices: buildMeteredPrices('6'),
};

export const PRICING: object = {
  currency: 'EUR',
  vat_rate: VAT_PERCENT.toFixed(6),
  primary_ips: [
    { type: 'ipv4', prices: buildHourlyPrices('0.5') },
    { type: 'ipv6', prices: buildHourlyPrices('0') },
  ],
  floating_ips: [
    { type: 'ipv4', prices: buildMonthlyPrices('3') },
    { type: 'ipv6', prices: buildMonthlyPrices('1') },
  ],
  floating_ip: { price_monthly: buildPrice('3') },
  image: { price_per_gb_month: buildPrice('0.01') },
  volume: { price_per_gb_month: buildPrice('0.05') },
  server_backup: { percentage: '20.0000000000' },
  server_types: SERVER_TYPES.map(({ id, name, prices }) => ({ id, name, prices })),
  load_balancer_types: [LOAD_BALANCER_TYPE].map(({ id, name, prices }) => ({ id, name, prices })),
};

function buildLocation(
  id: number,
  name: string,
  country: string,
  city: string,
  coordinates: [number, number],
): Location {
  const [latitude, longitude] = coordinates;
  return { id, name, description: city, country, city, latitude, longitude, network_zone: 'eu-central' };
}

function buildServerType(
  id: number,
  name: string,
  size: [number, number, number],
  monthly: string,
): ServerType {
  const [cores, memory, disk] = size;
  const availability = { deprecation: null, recommended: true, available: true };
  return {
    id,
    name,
    description: name.toUpperCase(),
    cores,
    memory,
    disk,
    architecture: 'x86',
    cpu_type: 'shared',
    storage_type: 'local',
    deprecated: false,
    deprecation: null,
    prices: buildMeteredPrices(monthly),
    locations: LOCATIONS.map((site) => ({ id: site.id, name: site.name, ...availability })),
  };
}

function buildPrice(net: Decimal.Value): object {
  const amount = new Decimal(net);
  return {
    net: amount.toFixed(10),
    gross: amount
      .times(100 + VAT_PERCENT)
      .div(100)
      .toFixed(16),
  };
}

function buildMonthlyPrices(monthly: string): object[] {
  return LOCATIONS.map(({ name }) => ({ location: name, price_monthly: buildPrice(monthly) }));
}

function buildHourlyPrices(monthly: string): object[] {
  const price_hourly = buildPrice(new Decimal(monthly).div(BILLED_HOURS_PER_MONTH));
  return buildMonthlyPrices(monthly).map((entry) => ({ ...entry, price_hourly }));
}

function buildMeteredPrices(monthly: string): object[] {
  const traffic = { included_traffic: INCLUDED_TRAFFIC_BYTES, price_per_tb_traffic: buildPrice('1') };
  return buildHourlyPrices(monthly).map((entry) => ({ ...entry, ...traffic }));
}

import { randomBytes } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import { Decimal } from 'decimal.js';
import { uniqBy } from 'es-toolkit';
import { type Location, LocationRepository } from '../../hetzner/api/location.repository.js';
import { PricingRepository } from '../../hetzner/api/pricing.repository.js';
import { getMonthlyPrice, getPrimaryIpPrice } from '../../hetzner/domain/pricing/list-prices.js';
import type { NodeRecord } from '../../remna/api/node.schema.js';
import { Settings } from '../../settings/settings.js';
import { ToolError } from '../../toolkit/index.js';
import { getInboundProtocol } from '../infrastructure/diagnosis/firewall-access.js';
import { ProbeService } from '../infrastructure/reachability/probe.service.js';
import { type Footprint, listProbePorts } from './footprint/footprint.js';
import { type IpOrder, MAX_TRIES } from './steps/address-trials.js';
import { type FirewallRule, SERVER_IMAGE, type ServerOrder } from './steps/new-server-steps.js';

const ANY_SOURCE = ['0.0.0.0/0', '::/0'];

export interface ServerRequest {
  name: string;
  /** The node whose inbounds and agent port the server will have. */
  model: Footprint;
  /** By default, those of the model's server. */
  location?: string;
  serverType?: string;
}

export type Priced<Order> = Order & { currency: string };

/** Specifies and prices what a sequence will buy at Hetzner. */
@Injectable()
export class OrderService {
  constructor(
    private readonly settings: Settings,
    private readonly prices: PricingRepository,
    private readonly locations: LocationRepository,
    private readonly probes: ProbeService,
  ) {}

  listProbePorts(footprint: Footprint): number[] {
    return this.probes.isConfigured ? listProbePorts(footprint) : [];
  }

  async createIpOrder(
    name: string,
    model: Footprint,
    location: string,
    autoDelete: boolean,
  ): Promise<Priced<IpOrder>> {
    const pricing = await this.prices.getPricing();
    const slug =
      name
        .toLowerCase()
        .match(/[a-z\d]+/g)
        ?.join('-') ?? 'node';
    return {
      namePrefix: `${slug}-${randomBytes(4).toString('hex')}`,
      location,
      autoDelete,
      monthlyPrice: requirePrice(
        getPrimaryIpPrice(pricing, 'ipv4', location),
        `a primary IPv4 in location=${location}`,
      ),
      currency: pricing.currency,
      probePorts: this.listProbePorts(model),
    };
  }

  async createServerOrder({
    name,
    model,
    ...request
  }: ServerRequest): Promise<Priced<ServerOrder> & Pick<Location, 'country'>> {
    const { HQ_MCP_NODE_SECRET_KEY, HQ_MCP_PANEL_ADDRESSES, HQ_MCP_NODE_IMAGE, HQ_MCP_NODE_SSH_KEYS } =
      this.settings.values;
    if (!HQ_MCP_NODE_SECRET_KEY || HQ_MCP_PANEL_ADDRESSES.length === 0)
      throw new ToolError(
        'precondition_failed',
        'A new server needs HQ_MCP_NODE_SECRET_KEY and HQ_MCP_PANEL_ADDRESSES',
        {
          remedy: 'The operator sets them; see docs/nodes.md.',
        },
      );
    const { node, server } = model;
    const serverType = request.serverType?.toLowerCase() ?? server?.server_type.name;
    const locationName = request.location ?? server?.location.name;
    if (!serverType || !locationName)
      throw new ToolError(
        'invalid_input',
        `Node ${node.uuid} is on no known Hetzner server, so location and server_type are required`,
      );
    if (node.port === null)
      throw new ToolError('precondition_failed', `Node ${node.uuid} has no port; set it with node_manage`);

    const [pricing, location] = await Promise.all([
      this.prices.getPricing(),
      this.requireLocation(locationName),
    ]);
    const price = getMonthlyPrice(
      pricing.server_types.find((type) => type.name === serverType),
      location.name,
    );
    return {
      ip: await this.createIpOrder(name, model, location.name, true),
      serverType,
      monthlyPrice: requirePrice(
        price,
        `server_type=${JSON.stringify(serverType)} in location=${location.name}`,
      ),
      currency: pricing.currency,
      country: location.country,
      agentImage: HQ_MCP_NODE_IMAGE,
      agentPort: node.port,
      sshKeys: HQ_MCP_NODE_SSH_KEYS,
      inboundRules: [
        { protocol: 'tcp', port: String(node.port), source_ips: HQ_MCP_PANEL_ADDRESSES },
        ...listPublicRules(model, HQ_MCP_NODE_SSH_KEYS.length > 0),
      ],
    };
  }

  private async requireLocation(text: string): Promise<Location> {
    const locations = await this.locations.listAll();
    const location = locations.find(({ name, city }) =>
      [name, city.toLowerCase()].includes(text.toLowerCase()),
    );
    if (location) return location;
    throw new ToolError(
      'invalid_input',
      `location=${JSON.stringify(text)} is not one of ${locations.map(({ name }) => name).join(', ')}`,
    );
  }
}

export function describeCost(ip: IpOrder, currency: string, serverPrice = 0): string {
  const total = Decimal.add(ip.monthlyPrice, serverPrice).toString();
  const retries =
    ip.probePorts.length > 0
      ? ` Up to ${MAX_TRIES - 1} more IPs are held while they are tried; the cap counts them.`
      : '';
  return `Cost: the monthly list price rises by ${total} ${currency} before VAT.${retries}`;
}

export function describeServerOrder({ ip, serverType, agentImage, inboundRules }: ServerOrder): string {
  const rules = inboundRules.map(
    ({ protocol, port, source_ips }) =>
      `${protocol}${port ? `/${port}` : ''}${source_ips.includes('0.0.0.0/0') ? '' : ` from ${source_ips.join(' ')}`}`,
  );
  return `Create server ${ip.namePrefix} (${serverType}, ${ip.location}, ${SERVER_IMAGE}) running ${agentImage}, open on ${rules.join(', ')}`;
}

export function listServerWarnings({ configProfile }: NodeRecord): string[] {
  const hasTls = configProfile.activeInbounds.some(({ security }) => security === 'tls');
  return [
    `Only the node agent is installed: no other software or file is copied${hasTls ? ', although a TLS inbound may need certificate files' : ''}.`,
  ];
}

/** Only ports that a host leads to are opened, since another inbound may be a bridge for other nodes only. */
function listPublicRules({ node, routes }: Footprint, hasSshKeys: boolean): FirewallRule[] {
  const ports = node.configProfile.activeInbounds.flatMap((inbound) => {
    const hosts = routes.filter(({ host }) => host.inbound.configProfileInboundUuid === inbound.uuid);
    const protocols =
      inbound.type === 'shadowsocks' ? (['tcp', 'udp'] as const) : [getInboundProtocol(inbound)];
    return hosts.flatMap(({ host }) =>
      protocols.map((protocol) => ({ protocol, port: String(inbound.port ?? host.port) })),
    );
  });
  const rules = [...ports, ...(hasSshKeys ? [{ protocol: 'tcp', port: '22' } as const] : [])];
  return [...uniqBy(rules, ({ protocol, port }) => protocol + port), { protocol: 'icmp' } as const].map(
    (rule) => ({
      ...rule,
      source_ips: ANY_SOURCE,
    }),
  );
}

function requirePrice(price: Decimal | null, item: string): number {
  if (!price) throw new ToolError('invalid_input', `Hetzner lists no price for ${item}`);
  return price.toDecimalPlaces(4).toNumber();
}

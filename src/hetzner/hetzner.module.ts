import { Module } from '@nestjs/common';
import { ActionRepository } from './api/action.repository.js';
import { FirewallRepository } from './api/firewall.repository.js';
import { FloatingIpRepository } from './api/floating-ip.repository.js';
import { HetznerClient } from './api/hetzner.client.js';
import { ImageRepository } from './api/image.repository.js';
import { LoadBalancerRepository } from './api/load-balancer.repository.js';
import { LocationRepository } from './api/location.repository.js';
import { OperationRepository } from './api/operation.repository.js';
import { PricingRepository } from './api/pricing.repository.js';
import { PrimaryIpRepository } from './api/primary-ip.repository.js';
import { ServerTypeRepository } from './api/server-type.repository.js';
import { HetznerServerRepository } from './api/server.repository.js';
import { VolumeRepository } from './api/volume.repository.js';
import { ZoneRepository } from './api/zone.repository.js';

const PROVIDERS = [
  HetznerClient,
  ActionRepository,
  FirewallRepository,
  FloatingIpRepository,
  HetznerServerRepository,
  ImageRepository,
  LoadBalancerRepository,
  LocationRepository,
  OperationRepository,
  PricingRepository,
  PrimaryIpRepository,
  ServerTypeRepository,
  VolumeRepository,
  ZoneRepository,
];

/** The client and the repositories. The tools are in `HetznerToolsModule`. */
@Module({ providers: PROVIDERS, exports: PROVIDERS })
export class HetznerModule {}

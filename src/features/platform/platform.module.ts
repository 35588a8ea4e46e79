import { Module } from '@nestjs/common';
import { HetznerModule } from '../../hetzner/hetzner.module.js';
import { RemnaModule } from '../../remna/remna.module.js';
import { ShmModule } from '../../shm/shm.module.js';
import { IdentityModule } from '../identity/identity.module.js';
import { HetznerProbe } from './hetzner-probe.js';
import { PanelProbe } from './panel-probe.js';
import { PlatformProbe } from './platform-probe.js';
import { ShmProbe } from './shm-probe.js';
import { PlatformProbeTool } from './tools/platform-probe.tool.js';
import { TunnelProbe } from './tunnel-probe.js';

@Module({
  imports: [ShmModule, RemnaModule, HetznerModule, IdentityModule],
  providers: [HetznerProbe, PanelProbe, PlatformProbe, ShmProbe, TunnelProbe, PlatformProbeTool],
})
export class PlatformModule {}

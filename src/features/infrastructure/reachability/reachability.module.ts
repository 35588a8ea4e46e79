import { Module } from '@nestjs/common';
import { RemnaModule } from '../../../remna/remna.module.js';
import { CustomerViewService } from './customer-view.service.js';
import { OnlineCountRepository } from './online-count.repository.js';
import { OnlineDropService } from './online-drop.service.js';
import { ProbeService } from './probe.service.js';

const PROVIDERS = [CustomerViewService, OnlineCountRepository, OnlineDropService, ProbeService];

@Module({ imports: [RemnaModule], providers: PROVIDERS, exports: PROVIDERS })
export class ReachabilityModule {}

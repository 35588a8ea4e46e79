import { Module } from '@nestjs/common';
import { ShmModule } from '../../shm/shm.module.js';
import { AffectedServiceFinder } from './affected-service-finder.js';
import { CompensationService } from './compensation.service.js';
import { OutageCompensateTool } from './tools/outage-compensate.tool.js';

@Module({
  imports: [ShmModule],
  providers: [AffectedServiceFinder, CompensationService, OutageCompensateTool],
})
export class CompensationModule {}

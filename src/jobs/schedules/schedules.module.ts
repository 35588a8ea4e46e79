import { Global, Module } from '@nestjs/common';
import { DiscoveryModule } from '@nestjs/core';
import { BackgroundTasks } from './background-tasks.js';
import { Scheduler } from './scheduler.js';

@Global()
@Module({
  imports: [DiscoveryModule],
  providers: [BackgroundTasks, Scheduler],
  exports: [BackgroundTasks, Scheduler],
})
export class SchedulesModule {}

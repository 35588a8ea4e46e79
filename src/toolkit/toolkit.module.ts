import { Global, Module } from '@nestjs/common';
import { DiscoveryModule } from '@nestjs/core';
import { ACCESS_GUARDS } from './guards/access.guards.js';
import { OutputBudget } from './output/output-budget.js';
import { ToolAccess } from './tool-access.js';
import { ToolExecutor } from './tool-executor.js';
import { ToolListing } from './tool-listing.js';
import { ToolPipeline } from './tool-pipeline.js';

@Global()
@Module({
  imports: [DiscoveryModule],
  providers: [...ACCESS_GUARDS, ToolAccess, ToolListing, ToolPipeline, ToolExecutor, OutputBudget],
  exports: [ToolAccess, ToolListing, ToolExecutor, OutputBudget],
})
export class ToolkitModule {}

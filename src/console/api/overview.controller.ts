import { Controller, Get, UseGuards } from '@nestjs/common';
import { HttpCaller } from '../../http/auth/http-caller.decorator.js';
import type { RemoteCaller } from '../../http/auth/remote-caller.js';
import { type NodeOverview, type Overview, OverviewService } from './overview.service.js';
import { RequiresRight, RightsGuard } from './rights.guard.js';

@Controller('v1/console')
export class OverviewController {
  constructor(private readonly overview: OverviewService) {}

  /** Open to every caller, since each figure checks its own right. */
  @Get('overview')
  getOverview(@HttpCaller('rest') caller: RemoteCaller): Promise<Overview> {
    return this.overview.getOverview(caller);
  }

  @Get('nodes')
  @UseGuards(RightsGuard)
  @RequiresRight('nodes')
  listNodes(): Promise<NodeOverview[]> {
    return this.overview.listNodes();
  }
}

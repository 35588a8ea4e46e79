import { type MiddlewareConsumer, Module, type NestModule, RequestMethod } from '@nestjs/common';
import type { NextFunction, Request, Response } from 'express';
import { ReachabilityModule } from '../features/infrastructure/reachability/reachability.module.js';
import { MonitoringModule } from '../features/monitoring/monitoring.module.js';
import { AuthModule } from '../http/auth/auth.module.js';
import { RemnaModule } from '../remna/remna.module.js';
import { ConsoleRights } from './api/console-rights.js';
import { JobsController } from './api/jobs.controller.js';
import { JournalController } from './api/journal.controller.js';
import { OverviewController } from './api/overview.controller.js';
import { OverviewService } from './api/overview.service.js';
import { PlansController } from './api/plans.controller.js';
import { HeadlineMapper } from './api/write-headline.js';
import { WriteHistory } from './journal/write-history.js';
import { PageController } from './page.controller.js';
import { OidcSignIn } from './sign-in/oidc-sign-in.js';
import { OidcController } from './sign-in/oidc.controller.js';
import { SessionController } from './sign-in/session.controller.js';

/** These routes need no token: the static files contain no data, and the others sign a person in. */
export const CONSOLE_ROUTES = ['console', 'console/:file', 'console/oidc/:step'].map((path) => ({
  path,
  method: RequestMethod.GET,
}));

@Module({
  imports: [AuthModule, MonitoringModule, ReachabilityModule, RemnaModule],
  controllers: [
    PageController,
    OidcController,
    SessionController,
    OverviewController,
    PlansController,
    JobsController,
    JournalController,
  ],
  providers: [ConsoleRights, HeadlineMapper, OidcSignIn, OverviewService, WriteHistory],
})
export class ConsoleModule implements NestModule {
  configure(consumer: MiddlewareConsumer): void {
    consumer.apply(forbidCaching).forRoutes('v1/console');
  }
}

function forbidCaching(_request: Request, response: Response, next: NextFunction): void {
  response.set('Cache-Control', 'no-store');
  next();
}

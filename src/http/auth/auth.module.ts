import { Module } from '@nestjs/common';
import { CallerDirectory } from './caller-directory.js';
import { ProtectedResourceController } from './protected-resource.controller.js';
import { ProtectedResource } from './protected-resource.js';
import { SessionRepository } from './sessions/session.repository.js';
import { SessionService } from './sessions/session.service.js';

@Module({
  controllers: [ProtectedResourceController],
  providers: [CallerDirectory, ProtectedResource, SessionRepository, SessionService],
  exports: [CallerDirectory, ProtectedResource, SessionService],
})
export class AuthModule {}

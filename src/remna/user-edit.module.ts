import { Module } from '@nestjs/common';
import { UserWriteSender } from './api/user-write-sender.js';
import { UserEditVerifier } from './domain/user-edits/user-edit-verifier.js';
import { UserUndoService } from './domain/user-edits/user-undo.service.js';
import { RemnaModule } from './remna.module.js';

const SERVICES = [UserEditVerifier, UserUndoService, UserWriteSender];

/** Import this in any module that provides a `UserEditTool`. */
@Module({ imports: [RemnaModule], providers: SERVICES, exports: SERVICES })
export class UserEditModule {}

import { Module } from '@nestjs/common';
import { CallerDirectory } from '../http/auth/caller-directory.js';

/** The callers, for a process without an HTTP server that authorises their jobs and approvals. */
@Module({ providers: [CallerDirectory] })
export class CallersModule {}

import { Module } from '@nestjs/common';
import { Journal } from './journal.js';
import { RefusalRecorder } from './refusal-recorder.js';

@Module({ providers: [Journal, RefusalRecorder], exports: [Journal] })
export class AuditModule {}

import { Module } from '@nestjs/common';
import { CallerLimiter } from './caller-limiter.js';

@Module({ providers: [CallerLimiter], exports: [CallerLimiter] })
export class LimitsModule {}

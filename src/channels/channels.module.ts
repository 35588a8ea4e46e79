import { Module } from '@nestjs/common';
import { CustomerChannels } from './customer-channels.js';
import { OperatorChannels } from './operator-channels.js';

@Module({ providers: [CustomerChannels, OperatorChannels], exports: [CustomerChannels, OperatorChannels] })
export class ChannelsModule {}

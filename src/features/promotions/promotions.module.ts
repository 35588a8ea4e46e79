import { Module } from '@nestjs/common';
import { ShmModule } from '../../shm/shm.module.js';
import { MessagingModule } from '../messaging/messaging.module.js';
import { PromoCodePlaceholder } from './promo-code-placeholder.js';

@Module({ imports: [MessagingModule, ShmModule], providers: [PromoCodePlaceholder] })
export class PromotionsModule {}

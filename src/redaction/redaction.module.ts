import { Global, Module } from '@nestjs/common';
import { Settings } from '../settings/settings.js';
import { Redactor } from './redactor.js';

@Global()
@Module({
  providers: [
    {
      provide: Redactor,
      inject: [Settings],
      useFactory: (settings: Settings) => new Redactor(settings.secrets),
    },
  ],
  exports: [Redactor],
})
export class RedactionModule {}

import type { DynamicModule, INestApplicationContext, Type } from '@nestjs/common';
import { CoreModule } from '../core.module.js';
import type { Settings } from '../settings/settings.js';
import { createModuleContext } from './module-context.js';

/** Creates the Nest application context, without an HTTP server. */
export function createApplicationContext(
  settings: Settings,
  ...entryModules: Type[]
): Promise<INestApplicationContext> {
  const core = CoreModule.forRoot(settings);
  const root: DynamicModule = { ...core, imports: [...(core.imports ?? []), ...entryModules] };
  return createModuleContext(root, settings);
}

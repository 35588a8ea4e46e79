import { confirm, log, text } from '@clack/prompts';
import type { Settings } from '../../settings/settings.js';
import { type Mode, createProcessCaller } from '../../toolkit/caller.js';
import { ToolAccess } from '../../toolkit/tool-access.js';
import { createApplicationContext } from '../application-context.js';
import { awaitAnswer } from '../interactive.js';

/** An empty answer selects `rw` only if `savedMode` is already `rw`. */
export async function chooseMode(settings: Settings, savedMode: string | undefined): Promise<Mode> {
  const currentMode: Mode = savedMode?.trim().toLowerCase() === 'rw' ? 'rw' : 'ro';
  const input = await awaitAnswer<string>(
    text({
      message: `Mode: ro only reads, rw also writes. Type ro or rw (Enter keeps ${currentMode})`,
      validate: (value = '') => (/^\s*(ro|rw)?\s*$/i.test(value) ? undefined : 'Type ro or rw.'),
    }),
  );
  if ((input.trim().toLowerCase() || currentMode) === 'ro') return 'ro';

  log.warn(
    `rw adds ${await countRwTools(settings)} tools, which write to your systems or manage those writes.\n` +
      'Each write is shown as a plan first.',
  );
  const question = confirm({ message: 'Allow writes?', initialValue: currentMode === 'rw' });
  return (await awaitAnswer<boolean>(question)) ? 'rw' : 'ro';
}

async function countRwTools(settings: Settings): Promise<number> {
  const app = await createApplicationContext(settings);
  try {
    const access = app.get(ToolAccess);
    const isAllowedInMode = (mode: Mode, name: string): boolean =>
      access.isAllowed({ ...createProcessCaller(settings, 'stdio'), mode }, name);
    return access.all.filter(({ name }) => isAllowedInMode('rw', name) && !isAllowedInMode('ro', name))
      .length;
  } finally {
    await app.close();
  }
}

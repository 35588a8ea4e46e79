import { mkdirSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Store } from '../../src/store/store.js';

type Template = { path: string; mode: number; content?: Buffer }[];

/** On the global object, since each test file of a worker loads this module again. */
const TEMPLATE = Symbol.for('hq-mcp.stateTemplate');

/** Fills the empty `stateDirectory` with a migrated store. Copying one takes a tenth of the time of migrating. */
export async function installStateTemplate(stateDirectory: string) {
  const template: Template = await (globalThis[TEMPLATE] ??= createTemplate(`${stateDirectory}-template`));
  for (const { path, mode, content } of template) {
    if (content) writeFileSync(join(stateDirectory, path), content, { mode });
    else mkdirSync(join(stateDirectory, path), { mode });
  }
}

async function createTemplate(directory: string): Promise<Template> {
  const store = new Store({ HQ_MCP_STATE_DIR: directory } as ConstructorParameters<typeof Store>[0]);
  await store.getDatabase();
  await store.close();
  const template = readdirSync(directory, { recursive: true, encoding: 'utf8' }).map((path) => {
    const stats = statSync(join(directory, path));
    return {
      path,
      mode: stats.mode,
      ...(stats.isFile() && { content: readFileSync(join(directory, path)) }),
    };
  });
  rmSync(directory, { recursive: true });
  return template;
}

import { ONE_TIME_SECRET_KIND } from '../hetzner/api/secret-fields.js';
import { stripInvisible } from '../redaction/visible-text.js';
import { Vault } from '../store/vault.js';
import { runAsOperator } from './interactive.js';
import { CommandError } from './command-error.js';

export function showSecret(name: string): Promise<void> {
  return runAsOperator(async (app) => {
    const item = await app.get(Vault).findItem<Record<string, string>>(name.trim(), ONE_TIME_SECRET_KIND);
    if (!item)
      throw new CommandError(
        `No secret is named ${JSON.stringify(name)}. Check that the settings are the same as the server's.`,
      );
    const lines = Object.entries(item.payload).map(([field, value]) => `${field}: ${value}\n`);
    process.stdout.write(stripInvisible(`${item.target}\n${lines.join('')}`));
  });
}

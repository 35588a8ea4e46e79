import { log } from '@clack/prompts';
import type { Backend } from '../../settings/variables.js';
import { checkReadModel, DATABASES, listSystemsWithDatabase } from '../doctor/read-model-checks.js';
import { runAndLogChecks } from './connect-systems.js';
import type { SettingsDraft } from './settings-draft.js';
import { promptForVariable } from './variable-prompts.js';

export function suggestDatabaseRoles(draft: SettingsDraft, backends: Backend[]): void {
  const isUnset = (name: string): boolean => !draft.env[name] && !draft.env[`${name}_FILE`];
  if (listSystemsWithDatabase(backends).some((system) => isUnset(DATABASES[system].urlVariable)))
    log.info(
      'With many clients, reports and audits load much faster through read-only database roles.\n' +
        'docs/sql.md creates them; answer Yes below to enter their URLs.',
    );
}

/** A role that fails its check is kept, because the read model then uses the API. */
export async function connectDatabases(draft: SettingsDraft, backends: Backend[]): Promise<void> {
  for (const system of listSystemsWithDatabase(backends)) {
    const { title, urlVariable } = DATABASES[system];
    await promptForVariable(draft, urlVariable, `${title}: the URL of the read-only role`, {
      optional: true,
    });
    if (draft.env[urlVariable])
      await runAndLogChecks(draft, backends, (app) => checkReadModel(app, [system]));
  }
}

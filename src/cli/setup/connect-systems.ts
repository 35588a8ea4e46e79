import { log, multiselect, select } from '@clack/prompts';
import { SettingsError } from '../../settings/settings-error.js';
import { BACKEND_VARIABLES, type Backend } from '../../settings/variables.js';
import { awaitAnswer } from '../interactive.js';
import { type Check, type CheckRunner, logCheck, runChecks } from '../doctor/check.js';
import { SYSTEMS } from '../doctor/connection-failure.js';
import { checkPrefix, checkSystem } from '../doctor/system-checks.js';
import { BACKENDS, findConfiguredBackends } from '../placeholder-backends.js';
import { withStatusLine } from '../status-line.js';
import type { SettingsDraft } from './settings-draft.js';
import { promptForVariable, promptForShmAdmin } from './variable-prompts.js';

const SYSTEM_HINTS: Record<Backend, string> = {
  shm: 'billing',
  remna: 'the panel',
  hetzner: 'cloud servers',
};

const QUESTIONS: Record<Backend, (draft: SettingsDraft) => Promise<void>> = {
  async shm(draft) {
    await promptForVariable(draft, 'SHM_BASE_URL', "SHM's address, such as https://billing.example.com");
    await promptForShmAdmin(draft);
  },
  async remna(draft) {
    await promptForVariable(
      draft,
      'REMNA_BASE_URL',
      "The panel's address, such as https://panel.example.com",
    );
    await promptForVariable(draft, 'REMNA_API_TOKEN', "The panel's API token");
  },
  async hetzner(draft) {
    // Saved with the token, so that the server sends the token to the address at which it was tested.
    draft.setValue('HETZNER_API_BASE', draft.env.HETZNER_API_BASE);
    await promptForVariable(draft, 'HETZNER_API_TOKEN', "The Hetzner project's API token");
  },
};

export async function chooseSystems(draft: SettingsDraft): Promise<Backend[]> {
  const configured = findConfiguredBackends(draft.env);
  const selected = await awaitAnswer<Backend[]>(
    multiselect<Backend>({
      message: 'Which systems do you have? (Space selects, Enter continues)',
      options: BACKENDS.map((value) => ({ value, label: SYSTEMS[value].name, hint: SYSTEM_HINTS[value] })),
      initialValues: configured.length > 0 ? configured : ['shm', 'remna'],
    }),
  );
  for (const deselected of configured.filter((backend) => !selected.includes(backend))) {
    for (const name of BACKEND_VARIABLES[deselected]) draft.setValue(name, undefined);
    log.warn(`${SYSTEMS[deselected].name} will be removed from the settings.`);
  }
  return BACKENDS.filter((backend) => selected.includes(backend));
}

/** Prompts for and tests `backend` in a loop. Returns true once the check passes, or false if the operator skips it. */
export async function connectSystem(draft: SettingsDraft, backend: Backend): Promise<boolean> {
  await QUESTIONS[backend](draft);
  for (;;) {
    const [firstCheck] = await runAndLogChecks(draft, [backend], (app) => checkSystem(app, backend));
    if (firstCheck?.status === 'ok') {
      if (firstCheck.facts?.timeZone === null)
        await promptForVariable(draft, 'HQ_MCP_SHM_TZ', "SHM's time zone", { suggestion: 'Europe/Moscow' });
      return true;
    }

    const { headersVariable } = SYSTEMS[backend];
    const mayNeedHeaders = headersVariable && firstCheck?.failure !== 'credentials_rejected';
    const choice = await awaitAnswer<string>(
      select({
        message: 'What now?',
        options: [
          { value: 'ask', label: 'Correct my answers' },
          { value: 'retry', label: 'Try again' },
          ...(mayNeedHeaders ? [{ value: 'headers', label: 'Add headers for an authenticating proxy' }] : []),
          ...(firstCheck?.failure ? [{ value: 'skip', label: 'Continue without verifying' }] : []),
        ],
      }),
    );
    if (choice === 'skip') return false;
    if (choice === 'ask') await QUESTIONS[backend](draft);
    if (choice === 'headers' && headersVariable)
      await promptForVariable(draft, headersVariable, 'Headers, such as Cookie: name=value', {
        optional: true,
      });
  }
}

export async function configurePrefix(draft: SettingsDraft): Promise<void> {
  const runPrefixCheck = (): Promise<Check[]> => runAndLogChecks(draft, ['shm', 'remna'], checkPrefix);
  const [firstCheck] = await runPrefixCheck();
  if (firstCheck?.status === 'ok') return;

  const previousPrefixes = draft.env.HQ_MCP_PANEL_PREFIXES;
  const suggested = firstCheck?.facts?.suggested;
  await promptForVariable(draft, 'HQ_MCP_PANEL_PREFIXES', "The prefix of the panel's user names", {
    optional: true,
    suggestion: typeof suggested === 'string' ? suggested : undefined,
  });
  if (draft.env.HQ_MCP_PANEL_PREFIXES !== previousPrefixes) await runPrefixCheck();
}

export async function runAndLogChecks(
  draft: SettingsDraft,
  backends: Backend[],
  checkRunner: CheckRunner,
): Promise<Check[]> {
  try {
    const checks = await withStatusLine('Checking…', () =>
      runChecks(draft.buildSettings(backends), checkRunner),
    );
    checks.forEach(logCheck);
    return checks;
  } catch (error) {
    // A value that was kept from the existing settings has not been validated.
    if (!(error instanceof SettingsError)) throw error;
    log.error(error.message);
    return [];
  }
}

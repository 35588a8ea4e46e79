import { confirm, intro, log, outro } from '@clack/prompts';
import type { Backend, VariableName } from '../../settings/variables.js';
import { awaitAnswer, requireTerminal } from '../interactive.js';
import { CommandError } from '../command-error.js';
import { SYSTEMS } from '../doctor/connection-failure.js';
import type { LaunchOptions } from '../launch.js';
import { PLACEHOLDER_BACKENDS } from '../placeholder-backends.js';
import { SettingsDraft } from './settings-draft.js';
import { chooseMode } from './choose-mode.js';
import { connectChannels } from './connect-channels.js';
import { connectDatabases, suggestDatabaseRoles } from './connect-databases.js';
import { chooseSystems, connectSystem, configurePrefix } from './connect-systems.js';
import { pairOperator } from './pair-operator.js';
import { promptForVariable } from './variable-prompts.js';
import { SettingsFile, resolveSettingsPath } from './settings-file.js';
import { buildLaunchConfig, buildClientSnippets } from './client-snippets.js';

const ADVANCED_QUESTIONS: [name: VariableName, label: string, requiredBackend?: Backend][] = [
  ['HQ_MCP_APPROVAL', 'Which plans a person must approve: risky, always or never'],
  ['HQ_MCP_MAX_OP_AMOUNT', 'The maximum amount that one write may move', 'shm'],
  ['HQ_MCP_MAX_DAILY_AMOUNT', 'The maximum amount that writes may move in 24 hours', 'shm'],
  ['HQ_MCP_MAX_BULK_USERS', 'The maximum number of customers that one write may affect'],
  ['HQ_MCP_MAX_MONTHLY_COST', 'The maximum monthly cost that writes may add at Hetzner', 'hetzner'],
  ['HQ_MCP_TOOLSETS', 'The toolsets to list'],
  ['HQ_MCP_SHM_TZ', 'A time zone to use instead of the one that SHM reports', 'shm'],
  ['HQ_MCP_PANEL_PREFIXES', "The prefixes of the panel's user names", 'remna'],
  ['HQ_MCP_STORAGE_PREFIX', "The prefix of the services' rows in SHM's storage", 'shm'],
  ['HQ_MCP_STATE_DIR', 'The state directory, for plans and the journal'],
];

export async function runSetup({ sandbox }: LaunchOptions): Promise<void> {
  if (sandbox) throw new CommandError('The sandbox needs no setup: pass --sandbox to any other command.');
  requireTerminal();
  const file = await SettingsFile.loadFile(resolveSettingsPath(process.env));
  const draft = new SettingsDraft(file.values, process.env);
  // Fails before the first prompt on an invalid variable that no prompt can correct.
  draft.buildSettings([], { ...PLACEHOLDER_BACKENDS, HQ_MCP_MODE: 'ro' });
  draft.setValue('HQ_MCP_MODE', 'ro');

  intro('hq-mcp setup');
  log.info(`The settings go to ${file.path}. Nothing is saved before the last answer.`);
  const backends = await chooseSystems(draft);
  const unverified: Backend[] = [];
  for (const backend of backends) if (!(await connectSystem(draft, backend))) unverified.push(backend);
  if (
    (['shm', 'remna'] as const).every(
      (backend) => backends.includes(backend) && !unverified.includes(backend),
    )
  )
    await configurePrefix(draft);
  draft.setValue('HQ_MCP_MODE', await chooseMode(draft.buildSettings(backends), file.values.HQ_MCP_MODE));
  if (draft.env.HQ_MCP_MODE === 'rw' && backends.includes('shm')) await connectChannels(draft, backends);
  await pairOperator(draft, backends);
  suggestDatabaseRoles(draft, backends);
  await promptForAdvancedSettings(draft, backends);

  const backupPath = await file.saveChanges(draft.changes);
  log.success(`Saved ${file.path}, with mode 0600.${backupPath ? `\nThe old file is ${backupPath}` : ''}`);
  if (unverified.length > 0)
    log.warn(`Not verified: ${unverified.map((backend) => SYSTEMS[backend].name).join(', ')}.`);
  if (draft.overriddenVariables.length > 0)
    log.warn(
      `This shell sets other values for ${draft.overriddenVariables.join(', ')}, and the environment overrides the file.`,
    );
  outro('Add one of these snippets to your MCP client. No client configuration file was changed.');
  printNextSteps(file.path);
}

async function promptForAdvancedSettings(draft: SettingsDraft, backends: Backend[]): Promise<void> {
  const message =
    'Change anything else? (approval, caps, toolsets, time zone, prefixes, state directory, database roles)';
  if (!(await awaitAnswer<boolean>(confirm({ message, initialValue: false })))) return;
  for (const [name, label, requiredBackend] of ADVANCED_QUESTIONS)
    if (!requiredBackend || backends.includes(requiredBackend))
      await promptForVariable(draft, name, label, { optional: true });
  await connectDatabases(draft, backends);
}

/** Bypasses the prompt library, whose border characters would be copied along with a snippet. */
function printNextSteps(path: string): void {
  const snippets = Object.entries(buildClientSnippets(buildLaunchConfig(path, process.env)));
  const blocks = snippets.map(([destination, snippet]) => `# ${destination}\n${snippet}`);
  const closing = 'Then ask it "Is anything wrong today?". `hq-mcp doctor` repeats the checks at any time.';
  process.stdout.write(`${[...blocks, closing].join('\n\n')}\n`);
}

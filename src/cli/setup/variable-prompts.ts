import { password, text } from '@clack/prompts';
import { createExcerpt } from '../../redaction/visible-text.js';
import { SECRET_VARIABLES, type VariableName, variables } from '../../settings/variables.js';
import { awaitAnswer } from '../interactive.js';
import type { SettingsDraft } from './settings-draft.js';
import { quoteValue, encodeShmAuth } from './settings-file.js';

interface PromptOptions {
  optional?: boolean;
  /** The value of an empty answer when the variable is unset. */
  suggestion?: string;
}

const UNSET = '-';

/** Prompts for the variable `name`, and validates the answer with the server's schema for it. */
export async function promptForVariable(
  draft: SettingsDraft,
  name: VariableName,
  label: string,
  { optional, suggestion }: PromptOptions = {},
): Promise<void> {
  const isSecret = SECRET_VARIABLES.some((secret) => secret === name);
  const current = draft.getCurrentValue(name) ?? draft.getCurrentValue(`${name}_FILE`);
  // A panel's address may hold a secret path, which the excerpt drops.
  const keepHint =
    current && `Enter keeps ${isSecret ? 'the current value' : formatDisplayValue(name, current)}`;
  const hint = keepHint
    ? `${keepHint}${optional ? `, ${UNSET} unsets it` : ''}`
    : suggestion
      ? `Enter takes ${suggestion}`
      : optional && `Enter leaves ${describeDefault(name)}`;
  const validate = (input = ''): string | undefined => {
    const value = input.trim();
    if (!value) return hint ? undefined : `${name} is required.`;
    return optional && value === UNSET ? undefined : getValidationError(name, value);
  };

  const prompt = { message: hint ? `${label} (${hint})` : label, validate };
  const input = await awaitAnswer<string>(
    isSecret ? password({ ...prompt, clearOnError: true }) : text(prompt),
  );
  const value = input.trim() || (current ? undefined : suggestion);
  if (value === undefined) draft.keepValue(name);
  else draft.setValue(name, value === UNSET ? undefined : value);
}

/** Prompts for the login and the password separately, so that the password can be pasted. */
export async function promptForShmAdmin(draft: SettingsDraft): Promise<void> {
  const auth = draft.getCurrentValue('SHM_ADMIN_AUTH');
  const parsedAuth = variables.shape.SHM_ADMIN_AUTH.safeParse(auth).data;
  const credentials = parsedAuth && 'login' in parsedAuth ? parsedAuth : undefined;
  const canKeep = Boolean(parsedAuth ?? draft.getCurrentValue('SHM_ADMIN_AUTH_FILE'));

  const hint = canKeep ? `keeps ${credentials?.login ?? 'the current value'}` : 'takes admin';
  const loginInput = await awaitAnswer<string>(
    text({
      message: `SHM admin's login (Enter ${hint})`,
      validate: (input) =>
        input?.includes(':') ? 'The login cannot contain ":". The password is the next question.' : undefined,
    }),
  );
  if (canKeep && !credentials && !loginInput.trim()) return draft.keepValue('SHM_ADMIN_AUTH');
  const login = loginInput.trim() || (credentials?.login ?? 'admin');

  const input = await awaitAnswer<string>(
    password({
      message: `SHM admin's password${credentials ? ' (Enter keeps the current value)' : ''}`,
      validate: (value) => (value || credentials ? undefined : 'The password is required.'),
    }),
  );
  if (!input && login === credentials?.login) draft.keepValue('SHM_ADMIN_AUTH');
  else draft.setValue('SHM_ADMIN_AUTH', encodeShmAuth(login, input || (credentials?.password ?? '')));
}

function getValidationError(name: VariableName, value: string): string | undefined {
  if (quoteValue(value) === undefined)
    return `${name} cannot be saved: no .env quoting preserves this value.`;
  return variables.shape[name].safeParse(value).error?.issues[0]?.message;
}

function formatDisplayValue(name: VariableName, value: string): string {
  if (!name.endsWith('_URL')) return value;
  const address: unknown = variables.shape[name].safeParse(value).data;
  return typeof address === 'string' ? createExcerpt(address) : 'the current value';
}

function describeDefault(name: VariableName): string {
  const value: unknown = variables.shape[name].safeParse(undefined).data;
  const isSimple = typeof value === 'string' || typeof value === 'number' || Array.isArray(value);
  return (isSimple && String(value)) || 'it unset';
}

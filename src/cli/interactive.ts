import { userInfo } from 'node:os';
import { confirm, isCancel, select, text } from '@clack/prompts';
import type { INestApplicationContext } from '@nestjs/common';
import { readEnvironment } from '../settings/environment.js';
import { Settings } from '../settings/settings.js';
import { type Caller, createProcessCaller } from '../toolkit/caller.js';
import { toToolError } from '../toolkit/tool-error.js';
import { createApplicationContext } from './application-context.js';
import { CommandError } from './command-error.js';

export function requireTerminal(): void {
  if (!process.stdin.isTTY || !process.stdout.isTTY)
    throw new CommandError(
      'This command is interactive and needs a terminal, but stdin or stdout is not a TTY.',
    );
}

/** Runs an interactive `command` as the caller `terminal:<OS user>`. */
export async function runAsOperator(
  command: (app: INestApplicationContext, operator: Caller) => Promise<void>,
): Promise<void> {
  requireTerminal();
  const settings = Settings.parseEnvironment({ ...readEnvironment(), LOG_LEVEL: 'warn' });
  const app = await createApplicationContext(settings);
  try {
    await command(app, createProcessCaller(settings, 'cli', `terminal:${userInfo().username}`));
  } catch (error) {
    throw error instanceof CommandError ? error : new CommandError(toToolError(error).message);
  } finally {
    await app.close();
  }
}

/** Returns the answer to `prompt`, or throws a `CommandError` on Ctrl-C. */
export async function awaitAnswer<T>(prompt: Promise<T | symbol>): Promise<T> {
  const answer = await prompt;
  if (isCancel(answer)) throw new CommandError('Cancelled; nothing was changed.');
  return answer as T;
}

export function askToConfirm(message: string, initialValue: boolean): Promise<boolean> {
  return awaitAnswer<boolean>(confirm({ message, initialValue }));
}

/** Returns the item with `planId`. Without `planId`, prompts the operator to select one. */
export async function selectPlan<Item extends { plan_id: string; tool: string }>(
  items: Item[],
  planId: string | undefined,
  itemLabel: string,
): Promise<Item> {
  const options = items.map(({ plan_id, tool }) => ({ value: plan_id, label: `${tool} ${plan_id}` }));
  const selectedId =
    planId?.trim().toLowerCase() ??
    (items.length > 0 ? await awaitAnswer(select({ message: `Which ${itemLabel}?`, options })) : undefined);
  const item = items.find(({ plan_id }) => plan_id === selectedId);
  if (!item)
    throw new CommandError(
      `There is no ${itemLabel}${planId ? ` with plan_id=${planId}` : ''}. Check that the settings are the same as the server's.`,
    );
  return item;
}

/** Requires one of `keywords` to be typed in full, so that an accidental Enter confirms nothing. */
export async function promptForKeyword<Keyword extends string>(
  message: string,
  keywords: Keyword[],
): Promise<Keyword> {
  const input = (await awaitAnswer<string>(text({ message: `${message} Type ${keywords.join(' or ')}.` })))
    .trim()
    .toLowerCase();
  const keyword = keywords.find((candidate) => candidate === input);
  if (!keyword)
    throw new CommandError(
      `Expected ${keywords.join(' or ')}, got ${JSON.stringify(input)}; nothing was changed.`,
    );
  return keyword;
}

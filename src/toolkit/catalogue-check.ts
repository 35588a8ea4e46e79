import picomatch from 'picomatch';
import { SettingsError } from '../settings/settings-error.js';
import type { Settings } from '../settings/settings.js';
import { DENY_LISTS } from '../settings/variables.js';
import { getArgumentDeclarations } from './arguments/input-schema.js';
import { listInjectedArguments } from './customer-scope.js';
import type { ToolSpec } from './tool-spec.js';

/** Stops start-up for a declaration that would leave a guard with nothing to check. */
export function checkDeclaration(tool: ToolSpec): void {
  const { name, access, bots } = tool;
  if (bots && access === 'rw') throw new Error(`${name} writes, so it cannot be open to bots`);
  if (bots === undefined || bots === 'concerns-no-customer') return;
  const argumentNames = [bots.client, bots.panelUser, bots.search, bots.refuses]
    .flat()
    .filter((argument) => argument !== undefined);
  if (
    listInjectedArguments(bots).length === 0 ||
    !argumentNames.every((argument) => getArgumentDeclarations(tool.input).has(argument))
  ) {
    throw new Error(
      `${name} is open to bots, and must say which of its arguments confines it to one customer`,
    );
  }
}

/** A mistyped pattern would leave enabled a tool that the operator meant to deny. */
export function checkPatterns({ values }: Settings, tools: readonly ToolSpec[]): void {
  for (const variable of DENY_LISTS) {
    const unmatchedPattern = values[variable].find(
      (pattern) => !tools.some(({ name }) => picomatch.isMatch(name, pattern, { nocase: true })),
    );
    if (unmatchedPattern)
      throw SettingsError.createForVariable(
        variable,
        `expected patterns that match a tool, and ${unmatchedPattern} matches none`,
      );
  }
}

import { Injectable } from '@nestjs/common';
import picomatch from 'picomatch';
import { Settings } from '../../settings/settings.js';
import { BACKEND_VARIABLES, DENY_LISTS } from '../../settings/variables.js';
import type { Caller } from '../caller.js';
import type { ToolSpec } from '../tool-spec.js';
import { AccessGuard } from './access.guard.js';
import { ClientScopeGuard } from './client-scope.guard.js';

@Injectable()
export class ProfileGuard extends AccessGuard {
  getDenialReason(tool: ToolSpec, caller: Caller): string | undefined {
    return caller.profile === 'bot' && !tool.bots ? 'It needs the human profile.' : undefined;
  }
}

@Injectable()
export class ModeGuard extends AccessGuard {
  constructor(private readonly settings: Settings) {
    super();
  }

  getDenialReason(tool: ToolSpec, caller: Caller): string | undefined {
    if (tool.access !== 'rw') return undefined;
    if (caller.mode !== 'rw')
      return this.settings.values.HQ_MCP_MODE === 'rw'
        ? 'It needs mode: rw in the callers file.'
        : 'It needs HQ_MCP_MODE=rw.';
    return this.settings.values.HETZNER_READ_ONLY && tool.backends.includes('hetzner')
      ? 'HETZNER_READ_ONLY is set.'
      : undefined;
  }
}

@Injectable()
export class BackendGuard extends AccessGuard {
  constructor(private readonly settings: Settings) {
    super();
  }

  getDenialReason({ backends }: ToolSpec): string | undefined {
    const unmet = backends
      .map((need) => [need].flat())
      .find((anyOf) => !anyOf.some((backend) => this.settings.hasBackend(backend)));
    return (
      unmet && `It needs ${unmet.map((backend) => BACKEND_VARIABLES[backend].join(' and ')).join(', or ')}.`
    );
  }
}

@Injectable()
export class DenyListGuard extends AccessGuard {
  private readonly lists: { source: string; denies: (name: string) => boolean }[];

  constructor({ values }: Settings) {
    super();
    this.lists = DENY_LISTS.map((variable) => ({
      source: variable,
      denies: picomatch(values[variable], { nocase: true }),
    }));
  }

  getDenialReason(
    { name, operationAliases = [[name]] }: ToolSpec,
    { toolLists }: Caller,
  ): string | undefined {
    const lists = toolLists
      ? [...this.lists, { source: 'deny_tools in the callers file', denies: toolLists.denies }]
      : this.lists;
    const reasons = operationAliases.map((aliases) => {
      const [reason] = lists.flatMap(({ source, denies }) =>
        aliases
          .filter((alias) => denies(alias))
          .map((alias) =>
            alias === name
              ? `${source} switches it off.`
              : `${source} denies ${alias}, which performs the same operation.`,
          ),
      );
      return reason;
    });
    return reasons.every(Boolean) ? reasons[0] : undefined;
  }
}

@Injectable()
export class CallerAllowListGuard extends AccessGuard {
  getDenialReason(tool: ToolSpec, caller: Caller): string | undefined {
    return caller.toolLists?.allows(tool.name) === false
      ? 'The callers file does not give it to this caller.'
      : undefined;
  }
}

/** `ClientScopeGuard` queries the backends, so it runs last. */
export const ACCESS_GUARDS = [
  ProfileGuard,
  ModeGuard,
  BackendGuard,
  DenyListGuard,
  CallerAllowListGuard,
  ClientScopeGuard,
];

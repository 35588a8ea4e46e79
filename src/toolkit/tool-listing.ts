import { Injectable } from '@nestjs/common';
import { difference } from 'es-toolkit';
import { Settings } from '../settings/settings.js';
import { type ObjectSchema, getInputSchema } from './arguments/input-schema.js';
import { type Caller, isCustomerScoped } from './caller.js';
import { listInjectedArguments } from './customer-scope.js';
import { ToolAccess } from './tool-access.js';
import type { ToolSpec } from './tool-spec.js';

export interface ListedTool extends Required<Pick<ToolSpec, 'name' | 'description' | 'access'>> {
  risk: NonNullable<ToolSpec['riskLabel']>;
  inputSchema: ObjectSchema;
}

@Injectable()
export class ToolListing {
  /** Keyed by every caller property that the access guards read, except the caller's allow and deny lists. */
  private readonly byRights = new Map<string, ListedTool[]>();

  constructor(
    private readonly access: ToolAccess,
    private readonly settings: Settings,
  ) {}

  listTools({ toolLists, ...caller }: Caller): ListedTool[] {
    const rights = [caller.profile, caller.mode, caller.botClients, caller.customer !== undefined].join();
    const listed = this.byRights.get(rights) ?? this.describeAllowedTools(caller);
    this.byRights.set(rights, listed);
    return listed.filter(({ name }) => !toolLists || this.access.isAllowed({ ...caller, toolLists }, name));
  }

  private describeAllowedTools(caller: Caller): ListedTool[] {
    return this.access.all
      .filter(
        ({ name, toolset }) =>
          this.settings.values.HQ_MCP_TOOLSETS.includes(toolset) && this.access.isAllowed(caller, name),
      )
      .map((tool) => describeTool(tool, isCustomerScoped(caller)));
  }
}

export function describeTool(
  {
    name,
    description,
    access = 'ro',
    riskLabel: risk = access === 'rw' ? 'high' : 'none',
    input,
    bots,
  }: ToolSpec,
  isScoped = false,
): ListedTool {
  const inputSchema = getInputSchema(input);
  if (!isScoped || typeof bots !== 'object') return { name, description, access, risk, inputSchema };
  const required = difference(inputSchema.required ?? [], listInjectedArguments(bots));
  return {
    name,
    description,
    access,
    risk,
    inputSchema: { ...inputSchema, required: required.length > 0 ? required : undefined },
  };
}

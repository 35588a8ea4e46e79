import { Injectable } from '@nestjs/common';
import { ModuleRef } from '@nestjs/core';
import { sortBy } from 'es-toolkit';
import { TOOLSETS } from '../settings/variables.js';
import type { Caller } from './caller.js';
import { checkDeclaration } from './catalogue-check.js';
import type { AccessGuard } from './guards/access.guard.js';
import { ACCESS_GUARDS, DenyListGuard } from './guards/access.guards.js';
import { ToolError } from './tool-error.js';
import type { ToolHandler } from './tool-handler.js';
import type { ToolSpec } from './tool-spec.js';

/** The tool registry, with each caller's access as the guards decide it. */
@Injectable()
export class ToolAccess {
  private readonly tools = new Map<string, { spec: ToolSpec; handler: ToolHandler }>();
  private sorted: ToolSpec[] | undefined;
  private guards: AccessGuard[] | undefined;

  constructor(private readonly modules: ModuleRef) {}

  registerTool(spec: ToolSpec, handler: ToolHandler): void {
    if (this.tools.has(spec.name)) throw new Error(`Two tools are named ${spec.name}`);
    checkDeclaration(spec);
    this.tools.set(spec.name, { spec, handler });
    this.sorted = undefined;
  }

  /** Sorted by toolset and name, since Nest's provider order is arbitrary. */
  get all(): readonly ToolSpec[] {
    return (this.sorted ??= sortBy(
      [...this.tools.values()].map(({ spec }) => spec),
      [({ toolset }) => TOOLSETS.indexOf(toolset), 'name'],
    ));
  }

  getSpec(name: string): ToolSpec {
    const spec = this.tools.get(name)?.spec;
    if (!spec) throw ToolError.createToolNotFound(name, 'No tool has that name.');
    return spec;
  }

  getHandler(name: string): ToolHandler | undefined {
    return this.tools.get(name)?.handler;
  }

  isAllowed(caller: Caller, name: string): boolean {
    return this.tools.has(name) && this.getDenialReason(caller, name) === undefined;
  }

  /** Throws what calling the tool would. */
  assertAllowed(caller: Caller, name: string): void {
    const reason = this.getDenialReason(caller, name);
    if (reason) throw ToolError.createToolNotFound(name, reason);
  }

  /** Checks the deny lists alone, for an operation that an allowed tool performs on behalf of the tool `name`. */
  assertNotDenied(caller: Caller, name: string): void {
    const reason = this.modules.get(DenyListGuard).getDenialReason(this.getSpec(name), caller);
    if (reason) throw ToolError.createToolNotFound(name, reason);
  }

  private getDenialReason(caller: Caller, name: string): string | undefined {
    const spec = this.getSpec(name);
    this.guards ??= ACCESS_GUARDS.map((guard) => this.modules.get<AccessGuard>(guard));
    return this.guards.map((guard) => guard.getDenialReason(spec, caller)).find(Boolean);
  }
}

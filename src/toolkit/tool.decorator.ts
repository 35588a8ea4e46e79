import { applyDecorators, Injectable, type Type } from '@nestjs/common';
import { DiscoveryService } from '@nestjs/core';
import type { ToolHandler } from './tool-handler.js';
import type { ToolSpec } from './tool-spec.js';

export interface DeclaredTool {
  spec: ToolSpec;
  handler: ToolHandler;
}

/** Metadata: a function from a provider instance to its tools. */
export const ToolSource = DiscoveryService.createDecorator<(provider: never) => DeclaredTool[]>();

/** Makes a provider a tool. Every call of it goes through `ToolPipeline`. */
export function Tool<Input extends object, Output extends object>(
  spec: ToolSpec<NoInfer<keyof Input & string>, Input, Output>,
): (target: Type<ToolHandler<Input, NoInfer<Output>>>) => void {
  return applyDecorators(
    Injectable(),
    ToolSource((handler: ToolHandler) => [{ spec, handler }]),
  );
}

/** Makes one provider the source of many tools, where a provider for each would slow start-up. */
export function ToolTable(): (target: Type<{ tools(): DeclaredTool[] }>) => void {
  return applyDecorators(
    Injectable(),
    ToolSource((table: { tools(): DeclaredTool[] }) => table.tools()),
  );
}

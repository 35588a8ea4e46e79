import type { Type } from '@nestjs/common';
import type * as z from 'zod';
import type { Backend, Toolset } from '../settings/variables.js';
import type { BotAccess } from './customer-scope.js';

/** All that is declared about a tool. Its listing, schema, permissions and reference page follow from this. */
export interface ToolSpec<
  Argument extends string = string,
  Input extends object = object,
  Output extends object = object,
> {
  name: string;
  /** For a model choosing among tools: the question that it answers, and what it does not cover. */
  description: string;
  input: Type<Input>;
  /** The result without `warnings` and `degraded`. Wrap it in `z.lazy`, so that start-up does not build it. */
  output: z.ZodType<Output>;
  /** The backends without which the tool does not exist. An inner list means any one of them. */
  backends: readonly (Backend | readonly Backend[])[];
  /** Decides where it is listed, never whether it is allowed. */
  toolset: Toolset;
  /** `ro` unless stated. */
  access?: 'ro' | 'rw';
  /** The listing's `risk`, by default `high` for `rw` and `none` for `ro`. Caps and approval ignore it. */
  riskLabel?: 'none' | 'low' | 'medium' | 'high';
  /**
   * For each backend operation that it performs, the names of all tools that perform it. A deny list that
   * matches one name denies that operation, and the tool is denied once all of its operations are.
   */
  operationAliases?: readonly (readonly string[])[];
  /** Arguments that may hold secrets. Plans and the journal keep only their hashes. */
  secretArguments?: readonly Argument[];
  /** Arguments that models often send. They are accepted, unlisted and ignored. */
  droppedArguments?: readonly string[];
  /** Makes the tool available to the bot profile, and declares how it is scoped to one customer. */
  bots?: BotAccess<Argument>;
}

/** A call that would fix what was found, or look further. Those the caller may not make are dropped. */
export interface NextCall {
  tool: string;
  arguments: Record<string, unknown>;
  why: string;
}

export class NoArguments {}

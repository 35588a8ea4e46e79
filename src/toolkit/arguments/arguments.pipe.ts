import { Injectable, type PipeTransform } from '@nestjs/common';
import { plainToInstance } from 'class-transformer';
import { isObject, validateSync } from 'class-validator';
import { pickBy } from 'es-toolkit';
import { ToolError } from '../tool-error.js';
import type { ToolSpec } from '../tool-spec.js';
import { getArgumentDeclarations } from './input-schema.js';

const MAX_NESTING = 24;
const UNKNOWN_NAMES_SHOWN = 5;

/** Turns raw arguments into the tool's input class, or refuses them by name. Values are never repeated. */
@Injectable()
export class ArgumentsPipe implements PipeTransform {
  transform({ args, tool }: { args: unknown; tool: ToolSpec }): object {
    if (!isObject(args)) throw new ToolError('invalid_input', 'The arguments must be a JSON object');
    if (exceedsDepth(args, MAX_NESTING)) {
      throw new ToolError('invalid_input', `The arguments nest deeper than ${MAX_NESTING} levels`);
    }

    const declarations = getArgumentDeclarations(tool.input);
    const unknown = Object.keys(args).filter(
      (name) => !declarations.has(name) && !tool.droppedArguments?.includes(name),
    );
    const presentArguments = pickBy(
      args as Record<string, unknown>,
      (value, name) => value !== null || declarations.get(name)?.nullable === true,
    );
    const input = plainToInstance(tool.input, presentArguments, {
      excludeExtraneousValues: true,
      exposeUnsetFields: false,
    });

    const problems = validateSync(input, { forbidUnknownValues: false }).flatMap((error) =>
      Object.values(error.constraints ?? {}),
    );
    if (unknown.length > 0) problems.unshift(describeUnknown(unknown, [...declarations.keys()]));
    if (problems.length > 0) throw new ToolError('invalid_input', problems.join('; '));
    return input;
  }
}

function describeUnknown(names: string[], accepted: string[]): string {
  const shown = names.slice(0, UNKNOWN_NAMES_SHOWN).map((name) => JSON.stringify(name.slice(0, 64)));
  return `unknown argument ${shown.join(', ')} (accepted: ${accepted.join(', ') || 'none'})`;
}

function exceedsDepth(value: unknown, levels: number): boolean {
  if (typeof value !== 'object' || value === null) return false;
  return levels === 0 || Object.values(value).some((inner) => exceedsDepth(inner, levels - 1));
}

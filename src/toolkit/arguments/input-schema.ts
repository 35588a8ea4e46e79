import type { Type } from '@nestjs/common';
import { memoize } from 'es-toolkit';

/** Only the keywords that every MCP client and model API accepts. */
export interface JsonSchema {
  type?: string | string[];
  description?: string;
  enum?: readonly (string | number | null)[];
  default?: unknown;
  minimum?: number;
  maximum?: number;
  minLength?: number;
  maxLength?: number;
  pattern?: string;
  items?: JsonSchema;
  minItems?: number;
  maxItems?: number;
  properties?: Record<string, JsonSchema>;
  required?: string[];
}

export interface ObjectSchema extends JsonSchema {
  type: 'object';
  properties: Record<string, JsonSchema>;
}

/** An argument's validator and JSON Schema, defined together so that they stay consistent. */
export interface ArgumentType {
  schema: JsonSchema;
  /** Completes "<name> must be …". */
  expected: string;
  isValid(value: unknown): boolean;
  /** Describes the error inside a rejected value, where `expected` is too coarse. It must not repeat the value. */
  explainError?(value: unknown, name: string): string;
  /** Decodes a value that was sent as a JSON string. It runs before the guards. */
  decodeValue?(value: unknown): unknown;
  /** Normalises the input before validation. */
  normalizeValue?(value: unknown): unknown;
}

export interface Declaration {
  argumentType: ArgumentType;
  schema: JsonSchema;
  optional: boolean;
  /** Null is a value of its own. Otherwise it means that the argument was left out. */
  nullable: boolean;
}

type Declarations = ReadonlyMap<string, Declaration>;

const DECLARATIONS = Symbol('argument declarations');

export function declareArgument(input: Type, name: string, declaration: Declaration): void {
  Reflect.defineMetadata(
    DECLARATIONS,
    new Map([...getArgumentDeclarations(input), [name, declaration]]),
    input,
  );
}

/** Inherited ones included. */
export function getArgumentDeclarations(input: Type): Declarations {
  return (Reflect.getMetadata(DECLARATIONS, input) as Declarations | undefined) ?? new Map();
}

/** A property's initial value is its default. */
export const getInputSchema = memoize((input: Type): ObjectSchema => {
  const defaults = new input() as Record<string, unknown>;
  const properties: Record<string, JsonSchema> = {};
  const required: string[] = [];
  for (const [name, { schema, optional }] of getArgumentDeclarations(input)) {
    properties[name] = defaults[name] === undefined ? schema : { ...schema, default: defaults[name] };
    if (!optional && defaults[name] === undefined) required.push(name);
  }
  return { type: 'object', properties, ...(required.length > 0 && { required }) };
});

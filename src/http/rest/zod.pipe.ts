import type { PipeTransform } from '@nestjs/common';
import * as z from 'zod';
import { parseArguments } from '../../toolkit/arguments/parse-arguments.js';
import { ToolError } from '../../toolkit/tool-error.js';

export class ZodPipe<T> implements PipeTransform<unknown, T> {
  constructor(private readonly schema: z.ZodType<T>) {}

  transform(value: unknown): T {
    const result = this.schema.safeParse(value);
    if (result.success) return result.data;
    const problems = result.error.issues.map(({ path, message }) => [...path, message].join(': '));
    throw new ToolError('invalid_input', problems.join('; '));
  }
}

export const planIdPipe = new ZodPipe(z.guid('expected a plan id').toLowerCase());

/** For a request body, which arrives as text. An empty one is `{}`. */
export class JsonBodyPipe<T> extends ZodPipe<T> {
  override transform(body: unknown): T {
    return super.transform(parseArguments(body as string | undefined));
  }
}

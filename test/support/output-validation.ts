import type { INestApplicationContext } from '@nestjs/common';
import { Ajv2020 } from 'ajv/dist/2020.js';
import { getOutputSchema } from '../../src/toolkit/output/output-schema.js';
import { ToolExecutor } from '../../src/toolkit/tool-executor.js';

// One instance for all test files of a worker, since it caches the compiled schemas.
const ajv: Ajv2020 = (globalThis[Symbol.for('hq-mcp.outputValidator')] ??= new Ajv2020({
  strict: false,
  validateFormats: false,
  allErrors: true,
  // Most validators run a few times, so optimising them costs more than it saves.
  code: { optimize: false },
}));
const violations: string[] = [];

afterEach(() => expect(violations.splice(0)).toEqual([]));

/** Fails the running test if any result of `app`, through any entry, does not match its published schema. */
export function validateResults(app: INestApplicationContext) {
  app.get(ToolExecutor).addObserver(({ call, outcome }) => {
    if (!call || !outcome.ok) return;
    const validate = ajv.compile(getOutputSchema(call.tool));
    if (validate(outcome.data)) return;
    const errors = validate.errors!.map(
      ({ instancePath, message, params }) => `${instancePath} ${message} ${params.additionalProperty ?? ''}`,
    );
    violations.push(`${call.tool.name}: ${[...new Set(errors)].slice(0, 12).join('; ')}`);
  });
}

import { ROUTE_ARGS_METADATA } from '@nestjs/common/constants.js';
import type { ExternalContextCreator } from '@nestjs/core';

const NO_BUILT_IN_PARAMS = { exchangeKeyForValue: (): undefined => undefined };
/** Exception filters are HTTP's; the executor handles errors for every entry. */
const ENHANCERS = { guards: true, interceptors: true, filters: false };

/** A provider's `run`, behind the guards, pipes and interceptors that its class declares. */
export function wrapWithEnhancers(
  contexts: ExternalContextCreator,
  provider: { run: (...args: never[]) => unknown },
): (...args: unknown[]) => Promise<unknown> {
  const run = provider.run as (...args: unknown[]) => unknown;
  return contexts.create(
    provider,
    run,
    'run',
    ROUTE_ARGS_METADATA,
    NO_BUILT_IN_PARAMS,
    undefined,
    undefined,
    ENHANCERS,
    'tool',
  );
}

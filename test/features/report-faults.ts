import { isEqual } from 'es-toolkit';
import { injectSourceFaults } from '../support/faults.js';
import { connectHq, type Env } from '../support/hq.js';

/** A failed source must add no entry to a report, and may remove entries only if `complete` is false. */
export async function expectNoSpuriousEntries(
  env: Env,
  tool: string,
  listEntries: (result) => unknown[],
  mayDiffer: RegExp,
) {
  const baseline = listEntries(await (await connectHq(env)).callTool(tool));
  for (const { source, fault, result, problems } of await injectSourceFaults(
    { ...env, HTTP_MAX_RETRY_DELAY_MS: '5' },
    tool,
    {},
    { mayDiffer },
  )) {
    const entries = result ? listEntries(result) : baseline;
    const spurious = entries.filter((entry) => !baseline.some((each) => isEqual(each, entry)));
    const isFalselyComplete = entries.length < baseline.length && result.complete;
    expect([source, fault, problems, spurious, isFalselyComplete]).toEqual([source, fault, [], [], false]);
  }
}

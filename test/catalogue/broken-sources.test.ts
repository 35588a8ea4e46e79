import { type FaultResult, injectSourceFaults, listProblems } from '../support/faults.js';
import { useSandbox } from '../support/systems.js';
import { SAMPLES } from './samples.js';

const [current, next] = [useSandbox({ clients: 60 }), useSandbox({ clients: 60, shmVersion: '3.0' })];

test.each(Object.entries(SAMPLES).filter(([, sample]) => !sample.brokenElsewhere))(
  '%s derives no finding from a failed source, and fails only without a required source',
  async (name, sample) => {
    const sandbox = sample.shm3 ? next : current;
    const faultResults: FaultResult[] = [];
    for (const args of sample.calls(sandbox.cases.healthy, sandbox))
      faultResults.push(...(await injectSourceFaults({ ...sandbox.env, ...sample.env }, name, args, sample)));

    expect(listProblems(faultResults)).toEqual([]);
    const fatalSources = faultResults.filter(({ result }) => !result).map(({ source }) => source);
    expect(new Set(fatalSources)).toEqual(new Set(sample.requiredSources));
  },
  600_000,
);

import { readdirSync } from 'node:fs';
import type { Sandbox } from '../../src/sandbox/sandbox.js';
import type { SeededCase } from '../../src/sandbox/seeded-cases.js';
import type { FaultOptions } from '../support/faults.js';
import type { Env } from '../support/hq.js';

/** How the catalogue's tests call a read tool. */
export interface Sample extends Pick<FaultOptions, 'mayDiffer' | 'requiredSources'> {
  /** Returns arguments that together reach every source. Single-customer calls target `customer`. */
  calls(customer: SeededCase, sandbox: Sandbox): object[];
  /** The tool needs routes that only SHM 3 has. */
  shm3?: boolean;
  env?: Env;
  /** The sandbox has no database, so the tool must fail here; test/sql covers its results. */
  needsDatabase?: boolean;
  /** Skips broken-sources.test.ts, and names the test that injects this tool's faults instead. */
  brokenElsewhere?: string;
}

export type Samples = Record<string, Sample>;

const files = readdirSync(new URL('samples', import.meta.url));
const groups = await Promise.all(files.map((file) => import(`./samples/${file.replace(/\.ts$/, '.js')}`)));

export const SAMPLES: Samples = Object.assign({}, ...groups.map((group) => group.samples));

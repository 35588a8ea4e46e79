import { readdirSync, readFileSync } from 'node:fs';
import { mapValues } from 'es-toolkit';
import { transformSync } from 'esbuild';
import { WRITE_SAMPLES } from './write-samples.mjs';

const SAMPLES_DIRECTORY = new URL('../../../test/catalogue/samples/', import.meta.url);
const CUSTOMER_MARKER = 'the customer';

async function readSamples() {
  const groups = readdirSync(SAMPLES_DIRECTORY).map((file) => {
    const { code } = transformSync(readFileSync(new URL(file, SAMPLES_DIRECTORY), 'utf8'), { loader: 'ts' });
    return import(`data:text/javascript,${encodeURIComponent(code)}`);
  });
  return Object.assign({}, ...(await Promise.all(groups)).map(({ samples }) => samples));
}

/** Every sample call, reads first. With `onlyHealthy`, reads that choose their own customer get the healthy one. */
export async function listCatalogueCalls(sandbox, { onlyHealthy = false } = {}) {
  const { healthy } = sandbox.cases;
  const replaceAllCases = (customer) => ({ ...sandbox, cases: mapValues(sandbox.cases, () => customer) });
  const marked = mapValues(healthy, () => CUSTOMER_MARKER);
  const reads = Object.entries(await readSamples()).filter(([, sample]) => !sample.needsDatabase);

  return [...reads, ...Object.entries(WRITE_SAMPLES)].flatMap(([tool, sample]) => {
    const writes = sample === WRITE_SAMPLES[tool];
    const calls = sample.calls(healthy, onlyHealthy && !writes ? replaceAllCases(healthy) : sandbox);
    const markedCalls = sample.calls(marked, replaceAllCases(marked));
    return calls.map((args, index) => ({
      tool,
      label: [tool, calls.length > 1 && `#${index + 1}`, writes && '(rw)'].filter(Boolean).join(' '),
      args,
      writes,
      shm3: Boolean(sample.shm3),
      aboutClient: JSON.stringify(markedCalls[index]).includes(CUSTOMER_MARKER),
    }));
  });
}

// Measures the built server against its baselines, and prints Markdown. See `npm run bench -- --help`.
import { cpus, loadavg, totalmem } from 'node:os';
import { Argument, Command, InvalidArgumentError } from 'commander';
import { closeAll } from './lib/processes.mjs';

const DEFAULT_SECTIONS = ['case', 'audit', 'http', 'start', 'tokens'];
const SECTIONS = [...DEFAULT_SECTIONS, 'reports', 'wide', 'scale', 'store', 'jobs', 'soak'];

function parseNumber(text) {
  if (/^\d+(\.\d+)?$/.test(text)) return Number(text);
  throw new InvalidArgumentError('Expected a non-negative number.');
}

const program = new Command('npm run bench --')
  .description(
    '`case`, `audit` and `reports` only read, from the systems that HQ_LIVE_* names or else from a sandbox.',
  )
  .addArgument(new Argument('[section...]').choices(SECTIONS).default(DEFAULT_SECTIONS))
  .option('--clients <n>', 'size of the sandbox', parseNumber, 10_000)
  .option('--latency-ms <n>', 'delay of every sandbox response', parseNumber, 0)
  .option('--seed <n>', 'seed of the generated data; tests use 1', parseNumber, 7919)
  .option('--runs <n>', 'runs per median (default: by section)', parseNumber)
  .option('--seconds <n>', 'http: length of a run', parseNumber, 2)
  .option('--baseline <path>', 'reports: dist/main.js of the build to compare with')
  .option('--peer <path>', 'start: the executable of @mguttmann/hetzner-cloud-mcp, installed elsewhere')
  .option(
    '--sizes <n,n>',
    'wide: the other sizes',
    (text) => text.split(',').map(parseNumber),
    [1000, 100_000],
  )
  .option('--only <pattern>', 'wide: the tools to measure', (text) => new RegExp(text))
  .option('--stdio-only', 'wide: leave out /mcp, REST and the CLI')
  .option('--records <n>', 'store: size of the journal', parseNumber, 1_000_000)
  .option('--attempts <n>', 'store: attempts within the last day', parseNumber, 100_000)
  .option('--database-url <url>', 'store: an empty PostgreSQL database to fill and measure too')
  .option(
    '--items <n,n>',
    'jobs: the sizes of the segments',
    (text) => text.split(',').map(parseNumber),
    [5000, 50_000],
  )
  .option('--minutes <n>', 'soak: duration', parseNumber, 10)
  .parse();

for (const signal of ['SIGINT', 'SIGTERM'])
  process.once(signal, () => closeAll().then(() => process.exit(1)));

console.log(
  `Node ${process.version} on ${process.platform}, ${cpus().length} × ${cpus()[0]?.model}, ` +
    `${Math.round(totalmem() / 2 ** 30)} GB, load ${loadavg()[0].toFixed(1)} at the start.`,
);
for (const section of program.processedArgs[0]) {
  const { runSection } = await import(`./${section}.mjs`);
  await runSection(program.opts()).finally(closeAll);
}

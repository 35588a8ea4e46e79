import { setTimeout } from 'node:timers/promises';
import { median, medianBy } from 'es-toolkit';
import { Redactor } from '../../build/redaction/redactor.js';
import { openSandbox } from './lib/backends.mjs';
import { openStdio, callOrThrow, UNATTENDED } from './lib/clients.mjs';
import { runInterleaved, runRepeatedly, measureTime } from './lib/measure.mjs';
import { printHeading, formatRatio, printTable } from './lib/report.mjs';
import { runFullAudit } from './lib/full-audit.mjs';

/** Unterminated prefixes of secrets and addresses. Each is repeated to fill the input, to provoke backtracking. */
const PATHOLOGICAL_PATTERNS = [
  'a',
  'aB3',
  '1',
  '1.',
  '1:',
  ' ',
  '\u200b',
  'я',
  'eyJ',
  'eyJa.',
  '://',
  '://a:',
  'https://sub',
  'vless://',
  'token',
  'token=',
  'key: ',
  'Bearer ',
  'bot12345',
  'a@',
  'a@a.',
  '+1 ',
  '-----BEGIN PRIVATE KEY-----',
];
const BOT = { personal: false, internal: false, marker: '<redacted>' };
const PROBE_PAUSE_MS = 20;

const getMedianMs = (times) => medianBy(times, ({ ms }) => ms);

async function measureRedaction(sandbox, runs) {
  const redactor = new Redactor(['a-known-secret']);
  const server = await openStdio(sandbox.env);
  const rows = [];
  for (const pattern of PATHOLOGICAL_PATTERNS) {
    const [small, large] = [500_000, 5_000_000].map((bytes) =>
      pattern.repeat(bytes / Buffer.byteLength(pattern)),
    );
    const times = await runInterleaved(runs, {
      small: () => measureTime(() => redactor.redactText(small, BOT).length),
      large: () => measureTime(() => redactor.redactText(large, BOT).length),
    });
    await sandbox.sendIpcRequest('addTemplate', 'pathological', large);
    const read = await measureTime(() => server.call('template_read', { id: 'pathological' }));
    rows.push({
      Repeated: `\`${pattern.replace('\u200b', 'U+200B')}\``,
      '0.5 MB ms': getMedianMs(times.small),
      '5 MB ms': getMedianMs(times.large),
      Growth: formatRatio(getMedianMs(times.large), getMedianMs(times.small)),
      'template_read of 5 MB, ms': read.value.ok ? read.ms : read.value.text.slice(0, 100),
    });
  }
  printHeading('Redaction', "With a bot's rules, which are the strictest. Linear growth is 10x.");
  printTable(rows);
}

async function measureCallsDuringAudit(sandbox, runs) {
  const server = await openStdio({ ...sandbox.env, ...UNATTENDED });
  const rows = [];
  for (const [tool, args] of [
    ['platform_probe', {}],
    ['client_diagnose', { query: sandbox.cases.healthy.login }],
  ]) {
    const measureCall = () =>
      setTimeout(PROBE_PAUSE_MS).then(() => measureTime(() => callOrThrow(server, tool, args)));
    const idleTimes = await runRepeatedly(20, measureCall);
    const busyTimes = [];
    const audits = { running: true };
    const done = runRepeatedly(runs, () => runFullAudit(server)).finally(() => (audits.running = false));
    while (audits.running) busyTimes.push((await measureCall()).ms);
    await done;
    rows.push({
      Call: tool,
      'Idle ms': getMedianMs(idleTimes),
      'During an audit ms': median(busyTimes),
      'Slowest ms': Math.max(...busyTimes),
      Calls: busyTimes.length,
    });
  }
  printHeading(
    'Other calls during an audit',
    `${sandbox.description}. The probe is cached, so it shows hq-mcp's own delay; ` +
      'client_diagnose also waits for the sandbox, which has one thread.',
  );
  printTable(rows);
}

export async function runSection({ runs = 3, ...options }) {
  const sandbox = await openSandbox(options);
  await measureCallsDuringAudit(sandbox, runs);
  await measureRedaction(sandbox, runs);
}

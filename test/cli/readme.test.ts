import { spawnSync } from 'node:child_process';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { createIsolatedEnv, runCli, startSandboxProcess } from '../support/cli.js';

const README = readFileSync('README.md', 'utf8');
const extractCodeBlocks = (language: string) =>
  [...README.matchAll(new RegExp(`\`\`\`${language}\n([^]*?)\`\`\``, 'g'))].map(([, block]) => block);
const COMMANDS = extractCodeBlocks('sh').flatMap((block) => block.trim().split('\n'));

test('the transcript is what the demo prints', async () => {
  const maskVolatileText = (text: string) => text.replace(/\d{4}-\d\d-\d\dT\S+|[\da-f-]{36}/g, '…');
  expect(maskVolatileText((await runCli(['demo'])).stdout)).toContain(
    maskVolatileText(extractCodeBlocks('text')[0]),
  );
});

/** An assertion on the stdout of each `node` command in the README, by its subcommand and first argument. */
const OUTPUT_CHECKS: Record<string, (stdout: string) => void> = {
  'tools client_diagnose': (stdout) =>
    expect(stdout).toMatch(/^client_diagnose [^]*\n +query +string +required/),
  'call ops_digest': (stdout) =>
    expect(JSON.parse(stdout)).toMatchObject({
      status: 'needs_attention',
      items: expect.arrayContaining([expect.objectContaining({ kind: 'nodes_down' })]),
      degraded: [],
    }),
  'call clients_expiring': (stdout) =>
    expect(JSON.parse(stdout)).toMatchObject({
      days: 3,
      clients: { data: expect.arrayContaining([expect.objectContaining({ outlook: 'short' })]) },
      degraded: [],
    }),
  doctor: (stdout) => expect(stdout).toMatch(/^ok +SHM: [^]*^ok +Remnawave: [^]*^ok +Hetzner: /m),
};
const NODE_COMMANDS = COMMANDS.filter((command) => command.startsWith('node '));
const getCheckName = (command: string) => /^node \S+ (\w+(?: \w+)?)/.exec(command)![1];

test('every node command has an output check', () => {
  expect(NODE_COMMANDS.map(getCheckName).toSorted()).toEqual(Object.keys(OUTPUT_CHECKS).toSorted());
});

test.each(NODE_COMMANDS)('%s', async (command) => {
  const env = createIsolatedEnv(command.includes('doctor') ? await startSandboxProcess() : {});
  const { status, stdout, stderr } = spawnSync('sh', ['-c', command], { env, encoding: 'utf8' });
  expect({ status, stdout, stderr }).toMatchObject({ status: 0 });
  OUTPUT_CHECKS[getCheckName(command)](stdout);
});

test('the npm scripts that it names exist', () => {
  const named = COMMANDS.flatMap((command) => /^npm (?:run )?(\S+)/.exec(command)?.[1] ?? []);
  expect(Object.keys(JSON.parse(readFileSync('package.json', 'utf8')).scripts)).toEqual(
    expect.arrayContaining(['demo', ...named]),
  );
});

test('every link in the manual leads somewhere, and the README lists every page', () => {
  const pages = readdirSync('docs')
    .filter((name) => name.endsWith('.md'))
    .map((name) => `docs/${name}`);
  const broken = ['README.md', 'SECURITY.md', 'CONTRIBUTING.md', ...pages].flatMap((page) =>
    [...readFileSync(page, 'utf8').matchAll(/\]\((?!https?:|#)([^)#]+)/g)]
      .map(([, link]) => join(dirname(page), link))
      .filter((path) => !existsSync(path)),
  );
  expect([broken, pages.filter((page) => !README.includes(`(${page})`))]).toEqual([[], []]);
});

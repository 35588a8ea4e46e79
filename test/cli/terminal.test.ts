import { runCli, runCliInProcess, CliProcess } from '../support/cli.js';
import { connectHq } from '../support/hq.js';
import { useSandbox } from '../support/systems.js';
import { startInTerminal, testInTerminal } from '../support/terminal.js';
import { RW } from '../support/writes.js';

const sandbox = useSandbox();
const buildCreditJson = (amount: number) =>
  JSON.stringify({ user_id: sandbox.cases.healthy.userId, kind: 'balance', amount, comment: 'goodwill' });

describe('call', () => {
  testInTerminal('shows progress on a terminal, and no log', async () => {
    const terminal = startInTerminal(['call', 'sync_audit'], sandbox.env);
    expect(await terminal.exited).toBe(0);
    expect(terminal.readScreen()).toMatch(/Loading services, accounts: \d+[^]*\n {2}"counts": \{/);
    expect(terminal.readScreen()).not.toContain('"level"');
  });

  testInTerminal('shows a plan as a diff, with the command that applies it', async () => {
    const hq = await connectHq({ ...sandbox.env, ...RW });
    const terminal = startInTerminal(['call', 'billing_adjust', buildCreditJson(70)], hq.env);
    expect([await terminal.exited, hq.listWrites()]).toEqual([0, []]);
    expect(terminal.readScreen()).toMatch(/balance: \S+ -> \S+[^]*Nothing has changed yet/);

    const [, tool, args] = /hq-mcp call (\w+) '(.*)'/.exec(terminal.readScreen())!;
    const { code, stdout } = await runCli(['call', tool, args], hq.env);
    expect([code, JSON.parse(stdout).status, hq.listWrites().length]).toEqual([0, 'applied', 1]);
  });

  test('reads the arguments from stdin, and gives a pipe one line of JSON', async () => {
    const call = new CliProcess(['call', 'billing_adjust', '-'], { ...sandbox.env, ...RW });
    call.child.stdin.end(buildCreditJson(30));
    expect([await call.exited, JSON.parse(call.stdout).status]).toEqual([0, 'plan']);
    expect(call.stdout.trim()).not.toContain('\n');
    expect(call.stderr).not.toContain('Calling');
  });
});

describe('tools', () => {
  test('lists what an MCP client would be given', async () => {
    const hq = await connectHq(sandbox.env);
    const printed = [
      ...(await runCliInProcess(['tools'], sandbox.env)).stdout.matchAll(/^ {2}(\w+) +r[ow] /gm),
    ];
    const { tools } = await hq.client.listTools();
    expect(new Set(printed.map(([, name]) => name))).toEqual(new Set(tools.map(({ name }) => name)));
  });

  test('needs no settings', async () => {
    expect((await runCli(['tools'])).stdout).toMatch(/^ {2}billing_adjust +rw /m);
    expect((await runCliInProcess(['tools', 'billing_adjust'])).stdout).toMatch(
      /kind +string +required; balance \| bonus/,
    );
  });

  test("shows a tool's result with its marks, and defines only the shared shapes that it uses", async () => {
    const search = (await runCliInProcess(['tools', 'client_search'])).stdout;
    expect(search).toMatch(
      /Result\n {2}\{\n {4}\.\.\.Paging,\n {4}matches: \{[^]* @personal[^]*\}\[\] @pageable/,
    );
    expect(search).toMatch(
      /Every result also has[^]*warnings: [^]*Paging = \{[^]*next_offset: number \| null/,
    );
    expect(search).not.toContain('Plan = ');
    expect((await runCliInProcess(['tools', 'billing_adjust'])).stdout).toMatch(
      /Result\n {2}Plan \| Confirmation\n[^]*Plan = \{[^]*Confirmation = \{[^]*NextCall = \{/,
    );
    const { outputSchema } = JSON.parse((await runCliInProcess(['tools', 'client_search', '--json'])).stdout);
    expect(outputSchema.properties.matches['x-pageable']).toBe(true);
  });

  test('explains why a tool is unavailable, and suggests names for an unknown one', async () => {
    expect((await runCliInProcess(['tools', 'billing_adjust'], sandbox.env)).stdout).toContain(
      'HQ_MCP_MODE=rw',
    );
    expect(await runCliInProcess(['tools', 'diagnose'])).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('client_diagnose'),
    });
  });
});

test('every command has a --help of its own, which needs no settings', async () => {
  const [, list] = /Commands:\n([^]*?)\n\n/.exec((await runCli(['--help'])).stdout)!;
  const commands = [...list.matchAll(/^ {2}(\w+)/gm)].map(([, name]) => name);
  expect(commands).toEqual(expect.arrayContaining(['setup', 'doctor', 'tools', 'call']));
  for (const command of commands) {
    const stdout = expect.stringMatching(new RegExp(`^Usage: hq-mcp ${command}.*\n\n\\w[^]+Options:`));
    expect(await runCli([command, '--help'])).toMatchObject({ code: 0, stdout });
  }
});

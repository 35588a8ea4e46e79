import { execFileSync } from 'node:child_process';
import { existsSync, readdirSync, readFileSync, statSync } from 'node:fs';
import * as fc from 'fast-check';
import { OPERATOR, Redactor } from '../../src/redaction/redactor.js';
import { redactPatterns } from '../../src/redaction/secret-patterns.js';
import { createExcerpt, stripInvisible } from '../../src/redaction/visible-text.js';
import { runCli } from '../support/cli.js';
import { connectHq } from '../support/hq.js';
import { useSandbox } from '../support/systems.js';

// Put together here, so that the scan of the repository has nothing to find.
const RANDOM = ['q7Zk', '2LmP', '9xWv', '4NbT', '8sYc', '3HdF', '6gJr', '5KaQ'].join('');
const SECRETS = {
  jwt: ['eyJ' + RANDOM, RANDOM, RANDOM].join('.'),
  'bot token': `https://api.telegram.org/bot${123_456}:${RANDOM}/sendMessage`,
  'bare bot token': `${1_234_567}:${RANDOM}`,
  'URL credentials': `socks5://user:${RANDOM}@proxy.example.com`,
  assignment: `$api_key => '${RANDOM}';`,
  'escaped JSON': JSON.stringify(JSON.stringify({ trojanPassword: RANDOM })),
  header: `Authorization: Bearer ${RANDOM}`,
  'proxy link': `${'vless'}://${RANDOM}@node.example.com:443`,
  'subscription link': `https://panel.example.com/api/sub/${RANDOM}`,
  'private key': `-----BEGIN ${'PRIVATE'} KEY-----\n${RANDOM}\n-----END PRIVATE KEY-----`,
  'split by an invisible character': `tok\u200ben=${RANDOM}`,
};

const redactor = new Redactor();
const STRANGER = { personal: false, internal: false, marker: '<redacted>' };

test.each(Object.entries(SECRETS))('a %s is removed wherever it stands', async (_, secret) => {
  const surrounded = fc.property(
    fc.string(),
    fc.string(),
    (before, after) => !redactor.redactText(`${before} ${secret} ${after}`).includes(RANDOM),
  );
  await expect(fc.assert(surrounded, { seed: 1, numRuns: 100 })).resolves.toBeUndefined();
});

test.each([
  'token = "{{ config.Token1.value }}"',
  'password: your-Password-123',
  '2027-01-02T15:37:09+03:00',
  'ratio 12:30:45',
  '👩‍👩‍👧 ❤️ 🇩🇪 1️⃣',
])('%s is left alone', (text) => expect(redactor.redactText(text, STRANGER)).toBe(text));

test('fields are masked by name at any depth, and none is never turned into something', () => {
  const row = {
    a: [
      {
        API_Token: { deep: 1 },
        vless_uuid: 'x',
        password: null,
        subscriptionUrl: 'https://s.io/abcdefghijkl',
        email: 'a@b.co',
      },
    ],
  };
  const masked = { API_Token: '<redacted>', vless_uuid: '<redacted>', password: null };
  expect(redactor.redactValue(row, OPERATOR)).toEqual({
    a: [{ ...masked, subscriptionUrl: 'https://s.io/********', email: 'a@b.co' }],
  });
  expect(redactor.redactValue(row, STRANGER)).toEqual({
    a: [{ ...masked, subscriptionUrl: '<redacted>', email: '<redacted>' }],
  });
});

test('a diff row is masked by every segment of its path', () => {
  const diff = [
    { path: 'settings.token.value', from: 'a', to: 'b' },
    { path: 'phone', from: null, to: '1' },
  ];
  expect(redactor.redactValue(diff, OPERATOR)).toEqual([
    { ...diff[0], from: '<redacted>', to: '<redacted>' },
    diff[1],
  ]);
  expect(redactor.redactValue(diff[1], STRANGER)).toEqual({ ...diff[1], to: '<redacted>' });
});

test('personal data in prose is hidden from a stranger', () => {
  expect(redactor.redactText('анна@почта.рф, +7 (900) 555-01-77, 203.0.113.9, 2001:db8::9.', STRANGER)).toBe(
    '<redacted>, <redacted>, <redacted>, <redacted>.',
  );
});

test('invisible text is removed, and a quote keeps only the origin of a URL', () => {
  expect(stripInvisible('a\u202eb\u0007c\u{e0041}d\ufe01\ufe02\u200d')).toBe('abcd');
  expect(createExcerpt(`failed:\n https://u:example@host.example.com/${RANDOM}?a=1 again`)).toBe(
    'failed: https://host.example.com again',
  );
});

test.each(['a', 'eyJ', 'key', 'key=', '://a:', '1', '1:', 'a@', 'https://sub', '::', '\u200d'])(
  '5 MB of %j is scanned without stalling',
  (unit) => {
    expect(
      redactor.redactText(`${unit.repeat(5_000_000 / unit.length)} token=${RANDOM}`, STRANGER),
    ).not.toContain(RANDOM);
  },
);

describe('in the running product', () => {
  const sandbox = useSandbox();

  test('an error that echoes a credential does not pass it on', async () => {
    const hq = await connectHq(sandbox.env);
    const message = `bad ${sandbox.env.REMNA_API_TOKEN} and token=${RANDOM}`;
    hq.remna.interceptor = async () => ({ status: 400, body: JSON.stringify({ message, statusCode: 400 }) });
    expect((await hq.callTool('platform_probe')).remna.error).toMatch(
      /HTTP 400: bad <redacted\S*> and token=<redacted:secret-value>$/,
    );
  });

  test('the most detailed log holds no credential and no identifier', async () => {
    const { subscriptionUrl } = sandbox.cases.healthy;
    const { stderr } = await runCli(['call', 'client_diagnose', JSON.stringify({ query: subscriptionUrl })], {
      ...sandbox.env,
      LOG_LEVEL: 'trace',
    });
    expect(stderr).toContain('POST /api/users/resolve');
    expect(stderr).not.toContain('EXAMPLE');
  });
});

function listRepositoryFiles() {
  if (existsSync('.git'))
    return execFileSync('git', ['ls-files', '-z'], { encoding: 'utf8' }).split('\0').filter(existsSync);
  const files = readdirSync('.', { recursive: true, encoding: 'utf8' }).filter(
    (path) => !/^(node_modules|dist|build|\.env$)/.test(path),
  );
  return files.filter((path) => statSync(path).isFile());
}

test('the repository holds no secret', () => {
  const found = listRepositoryFiles()
    .filter((path) => !path.endsWith('.png'))
    .flatMap((path) =>
      // Invented secrets say so.
      redactPatterns(
        readFileSync(path, 'utf8').replace(
          /[\w+/=.:-]{0,80}(?:EXAMPLE|:example(?=@))[\w+/=.-]*/g,
          '<invented>',
        ),
      ).found.map((shape) => `${path}: ${shape}`),
    );
  expect([...new Set(found)]).toEqual([]);
});

import { chmodSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { readEnvironment } from '../../src/settings/environment.js';
import { Settings } from '../../src/settings/settings.js';
import { variables } from '../../src/settings/variables.js';
import { createIsolatedEnv } from '../support/cli.js';

const SHM = { SHM_BASE_URL: 'https://billing.example.com/shm/v1', SHM_ADMIN_AUTH: 'admin:example' };
const PANEL = { REMNA_BASE_URL: 'https://panel.example.com', REMNA_API_TOKEN: 'example' };
const parseValues = (env) => Settings.parseEnvironment({ ...SHM, ...PANEL, ...env }).values;

function createFile(content: string | Buffer, mode = 0o600) {
  const path = join(createIsolatedEnv().HOME, 'file');
  writeFileSync(path, content);
  chmodSync(path, mode);
  return path;
}

test('.env.example describes every variable and no other, and its values are valid', () => {
  const lines = [...readFileSync('.env.example', 'utf8').matchAll(/^#?([A-Z_]+)=(.*)$/gm)].map(
    ([, name, value]) => [name, value],
  );
  expect(new Set(lines.map(([name]) => name))).toEqual(new Set(Object.keys(variables.shape)));
  expect(() => parseValues(Object.fromEntries(lines.filter(([, value]) => value)))).not.toThrow();
});

test.each([
  ['SHM_BASE_URL', ' "HTTPS://Billing.Example.com/shm/v1//" ', SHM.SHM_BASE_URL],
  ['SHM_BASE_URL', 'billing.example.com', SHM.SHM_BASE_URL],
  ['SHM_BASE_URL', 'https://billing.example.com/shm/', SHM.SHM_BASE_URL],
  ['SHM_BASE_URL', 'https://billing.example.com/#/users', SHM.SHM_BASE_URL],
  ['SHM_BASE_URL', 'https://billing.example.com/shm/v1/admin/user', SHM.SHM_BASE_URL],
  ['SHM_BASE_URL', 'localhost:8081', 'http://localhost:8081/shm/v1'],
  ['REMNA_BASE_URL', 'https://panel.example.com/api/', PANEL.REMNA_BASE_URL],
  ['REMNA_BASE_URL', 'https://panel.example.com/dashboard/management/users', PANEL.REMNA_BASE_URL],
  ['REMNA_BASE_URL', 'https://panel.example.com/hidden/api', 'https://panel.example.com/hidden'],
  ['REMNA_BASE_URL', 'http://remnawave:3000', 'http://remnawave:3000'],
  ['REMNA_BASE_URL', 'http://panel.vpn.svc.cluster.local', 'http://panel.vpn.svc.cluster.local'],
  ['REMNA_BASE_URL', 'http://[fd00::1]:3000', 'http://[fd00::1]:3000'],
  ['REMNA_API_TOKEN', 'bearer  example\r', 'example'],
  ['SHM_ADMIN_AUTH', `basic ${btoa('admin:a:b')}`, { login: 'admin', password: 'a:b' }],
  ['SHM_ADMIN_AUTH', 'BEARER example', { authorization: 'Bearer example' }],
  ['REMNA_HEADERS', 'Cookie: a=1; b=2; X-Api-Key: k', { cookie: 'a=1; b=2', 'x-api-key': 'k' }],
  ['REMNA_HEADERS', '{"CF-Access-Client-Id": "id"}', { 'cf-access-client-id': 'id' }],
  ['HQ_MCP_MODE', ' RW ', 'rw'],
  ['HQ_MCP_SHM_TZ', 'europe/berlin', 'Europe/Berlin'],
  ['HQ_MCP_PANEL_PREFIXES', 'A_, b_,', ['A_', 'b_']],
  ['HQ_MCP_MAX_OP_AMOUNT', '', 5000],
])('%s=%j', (name, typed, meant) => {
  expect(parseValues({ [name]: typed })[name]).toEqual(meant);
});

test.each([
  ['SHM_BASE_URL', 'http://billing.example.com', 'plain http'],
  ['SHM_BASE_URL', 'http://10.0.0.1.example.com', 'plain http'],
  ['SHM_BASE_URL', 'http://[2001:db8::1]', 'plain http'],
  ['SHM_BASE_URL', 'ftp://billing.example.com', 'http(s)'],
  ['SHM_BASE_URL', 'https://admin:example@billing.example.com', 'without credentials'],
  ['REMNA_BASE_URL', 'https://panel.example.com/auth/login?guard=value', '_HEADERS'],
  ['SHM_ADMIN_AUTH', 'only-a-password', 'login:password'],
  ['SHM_ADMIN_AUTH', '', 'together with SHM_BASE_URL'],
  ['REMNA_HEADERS', 'Authorization: mine', 'Name: value'],
  ['REMNA_HEADERS', 'no-colon-here', 'Name: value'],
  ['HQ_MCP_MODE', '', 'ro or rw'],
  ['HQ_MCP_MAX_OP_AMOUNT', '5,000', 'digits only'],
  ['HQ_MCP_SHM_TZ', 'Moscow/Time', 'IANA'],
  ['HQ_MCP_STATE_DIR', 'here/state', 'absolute'],
  ['HQ_MCP_HTTP_TOKENS', 'a:too-short', '24 characters'],
  ['HQ_MCP_HTTP_TOKENS', `a:${'x'.repeat(24)},b:${'x'.repeat(24)}`, 'all different'],
])('%s=%j is refused by name', (name, typed, expected) => {
  expect(() => parseValues({ [name]: typed })).toThrow(
    expect.objectContaining({ problems: [{ variable: name, expected: expect.stringContaining(expected) }] }),
  );
});

test('any one backend is enough, and none is not', () => {
  expect([Settings.parseEnvironment(SHM).backends, Settings.parseEnvironment(PANEL).backends]).toEqual([
    ['shm'],
    ['remna'],
  ]);
  expect(() => Settings.parseEnvironment({})).toThrow('at least one backend');
});

test.each([
  ['UTF-8 with a mark', (text) => Buffer.from(`\ufeff${text}`)],
  ["PowerShell's UTF-16", (text) => Buffer.from(`\ufeff${text}`, 'utf16le')],
])('reads a file saved as %s, under the environment', (_, encode) => {
  const text =
    'SHM_ADMIN_AUTH=admin:pa#s$s # mine\r\nexport SHM_BASE_URL = "billing.example.com"\r\nHQ_MCP_MODE=rw\r\n';
  const env = readEnvironment({
    HQ_MCP_ENV_FILE: createFile(encode(text)),
    HQ_MCP_MODE: 'ro',
    SHM_BASE_URL: '',
  });
  expect(Settings.parseEnvironment(env).values).toMatchObject({
    SHM_ADMIN_AUTH: { password: 'pa#s$s' },
    SHM_BASE_URL: SHM.SHM_BASE_URL,
    HQ_MCP_MODE: 'ro',
  });
});

test('a secret file may be a link that its group can read, and no looser', () => {
  const link = `${createFile('from-file\n', 0o440)}.link`;
  symlinkSync(link.replace(/\.link$/, ''), link);
  const withFile = (path) => parseValues({ REMNA_API_TOKEN: undefined, REMNA_API_TOKEN_FILE: path });
  expect(withFile(link).REMNA_API_TOKEN).toBe('from-file');
  expect(() => withFile(createFile('x', 0o604))).toThrow('chmod 600');
  expect(() => withFile(createFile('x', 0o620))).toThrow('chmod 600');
  expect(() => withFile(createFile(' \n'))).toThrow('not empty');
  expect(() => parseValues({ REMNA_API_TOKEN_FILE: link })).toThrow('not both');
});

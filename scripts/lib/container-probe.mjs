// Runs inside a started container, as its user: `node --input-type=module - < container-probe.mjs`.
// It expects a read-only bot on the embedded sandbox, and SMOKE_REVISION and SMOKE_TOKEN.
import assert from 'node:assert/strict';
import { accessSync, constants, readdirSync, readFileSync, statSync } from 'node:fs';
import { setTimeout } from 'node:timers/promises';

const { SMOKE_REVISION, SMOKE_TOKEN, HQ_MCP_HTTP_PORT, HQ_MCP_DEPLOYMENT_CONFIG_REVISION } = process.env;
const authorised = { headers: { authorization: `Bearer ${SMOKE_TOKEN}` } };
const sendRequest = (path, init) => fetch(`http://127.0.0.1:${HQ_MCP_HTTP_PORT}${path}`, init);
const getStatus = async (path, init) => (await sendRequest(path, init)).status;

assert.match(process.version, /^v26\./);
assert.deepEqual([process.getuid(), process.getgid()], [10_001, 10_001]);
assert.equal(readFileSync('image-revision', 'utf8').trim(), SMOKE_REVISION);
for (const path of ['.', ...readdirSync('.', { recursive: true, encoding: 'utf8' })]) {
  assert.equal(statSync(path).uid, 0, `root owns ${path}`);
  assert.throws(() => accessSync(path, constants.W_OK), `${path} cannot be written`);
}

for (let attempt = 1; (await getStatus('/readyz').catch(() => 0)) !== 200; attempt += 1) {
  assert(attempt < 240, 'the server becomes ready');
  await setTimeout(250);
}
assert.equal(await getStatus('/livez'), 200);
const { profile, mode, imageRevision, deploymentConfigRevision } = await (
  await sendRequest('/healthz')
).json();
assert.deepEqual(
  [profile, mode, imageRevision, deploymentConfigRevision],
  ['bot', 'ro', SMOKE_REVISION, HQ_MCP_DEPLOYMENT_CONFIG_REVISION],
);

assert.equal(await getStatus('/v1/tools'), 401);
const { tools } = await (await sendRequest('/v1/tools', authorised)).json();
assert.deepEqual([...new Set(tools.map(({ access }) => access))], ['ro']);
const post = { ...authorised, method: 'POST', body: '{}' };
assert.equal(await getStatus('/v1/tools/platform_probe', post), 200);
assert.equal(await getStatus('/mcp', post), 404);
for (const path of ['/metrics', '/console']) assert.equal(await getStatus(path, authorised), 404, path);

// Run by .ci/deployment.sh, as root.
import assert from 'node:assert/strict';
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import { dirname, join } from 'node:path';
import { createInterface } from 'node:readline';
import { text } from 'node:stream/consumers';
import { afterEach, test } from 'node:test';
import { parse } from 'yaml';
import { replayImage } from './replay-image.mjs';

const REVISION = '0123456789abcdef0123456789abcdef01234567';
const TOKEN = crypto.randomUUID();
const BOT = {
  HQ_MCP_PROFILE: 'bot',
  HQ_MCP_HTTP_TOKENS: `smoke:${TOKEN}`,
  HQ_MCP_IMAGE_REVISION: 'f'.repeat(40),
};

process.umask(0o022);
const image = replayImage(join(process.env.SCRATCH, 'build'), { REVISION });
const resolveImagePath = (path) => join(image.root, path);
const children = [];
afterEach(() => children.splice(0).forEach((child) => child.kill('SIGKILL')));

/** Starts a process as the engine would, but on loopback. There is no /tmp unless a test mounts one. */
function startProcess([command, ...args], variables = {}) {
  const merged = {
    ...image.env,
    TMPDIR: '/tmp',
    HQ_MCP_HTTP_HOST: '127.0.0.1',
    HQ_MCP_HTTP_PORT: '0',
    ...variables,
  };
  const env = Object.entries(merged).map(([name, value]) => [
    name,
    value.startsWith('/') ? resolveImagePath(value) : value,
  ]);
  const child = spawn(command, args, {
    uid: image.uid,
    gid: image.gid,
    cwd: resolveImagePath(image.workdir),
    env: {
      ...Object.fromEntries(env),
      PATH: `${resolveImagePath('usr/local/bin')}:${dirname(process.execPath)}`,
    },
  });
  children.push(child);
  return Object.assign(child, { exited: once(child, 'exit').then(([status]) => status) });
}

async function waitForExit(child) {
  const [stderr, status] = await Promise.all([text(child.stderr), child.exited, text(child.stdout)]);
  return { stderr, status };
}

async function assertSuccess(child) {
  const { stderr, status } = await waitForExit(child);
  assert.equal(status, 0, stderr);
}

async function assertStartupError(args, variables, pattern) {
  const { stderr, status } = await waitForExit(startProcess([...image.entrypoint, ...args], variables));
  assert.match(stderr, pattern);
  assert.equal(status, 1);
}

async function readUntil(stream, pattern) {
  let output = '';
  for await (const line of createInterface(stream)) {
    output += `${line}\n`;
    if (pattern.test(line)) return (stream.resume(), output);
  }
  return assert.fail(`expected ${pattern} in: ${output}`);
}

async function startServer(args, variables) {
  const server = startProcess([...image.entrypoint, ...args], variables);
  const [, port] = /url=\S+:(\d+)/.exec(await readUntil(server.stderr, /http ready/));
  return { server, port };
}

function setRootOwnership(path, gid, mode) {
  fs.chownSync(path, 0, gid);
  fs.chmodSync(path, mode);
}

/** Reproduces the kubelet's layout: each name links through ..data to a root-owned file in the pod's fsGroup. */
function mountSecrets(directory, { defaultMode, sources }, fsGroup, values) {
  const version = '..2027_01_01_00_00_00.1';
  fs.mkdirSync(join(directory, version), { recursive: true });
  fs.symlinkSync(version, join(directory, '..data'));
  for (const { path } of sources.flatMap(({ secret }) => secret.items)) {
    fs.writeFileSync(join(directory, version, path), values[path]);
    setRootOwnership(join(directory, version, path), fsGroup, defaultMode);
    fs.symlinkSync(join('..data', path), join(directory, path));
  }
}

function mountTmp(context) {
  fs.mkdirSync(resolveImagePath('tmp'));
  setRootOwnership(resolveImagePath('tmp'), 0, 0o1777);
  context.after(() => fs.rmSync(resolveImagePath('tmp'), { recursive: true }));
}

await test('it builds only with a full lower-case SHA, and is labelled with it', () => {
  const invalidRevisions = [
    '',
    'main',
    REVISION.slice(1),
    `${REVISION}0`,
    REVISION.toUpperCase(),
    `${REVISION.slice(1)}\n`,
  ];
  for (const [index, value] of invalidRevisions.entries())
    assert.throws(
      () => replayImage(join(process.env.SCRATCH, `wrong-${index}`), { REVISION: value }),
      ({ stderr }) => String(stderr).includes('expected a commit SHA'),
    );
  assert.equal(image.labels['org.opencontainers.image.revision'], REVISION);
});

await test('a bot passes the smoke probe and the health check, and stops on SIGTERM', async (context) => {
  mountTmp(context);
  await assertStartupError(
    ['call', 'platform_probe', '--sandbox'],
    BOT,
    /HQ_MCP_DEPLOYMENT_CONFIG_REVISION: missing/,
  );
  const variables = { ...BOT, HQ_MCP_DEPLOYMENT_CONFIG_REVISION: crypto.randomUUID() };
  const { server, port } = await startServer(['http', '--sandbox'], variables);
  const containerVariables = {
    ...variables,
    HQ_MCP_HTTP_PORT: port,
    SMOKE_REVISION: REVISION,
    SMOKE_TOKEN: TOKEN,
  };

  const probe = startProcess(['node', '--input-type=module', '-'], containerVariables);
  probe.stdin.end(fs.readFileSync('scripts/lib/container-probe.mjs'));
  await assertSuccess(probe);
  await assertSuccess(startProcess(image.healthcheck, containerVariables));
  server.kill('SIGTERM');
  assert.equal(await server.exited, 0);
  assert.equal((await waitForExit(startProcess(image.healthcheck, containerVariables))).status, 1);
});

await test('an image-revision file that the process user could write is rejected', async (context) => {
  context.after(() => setRootOwnership(resolveImagePath('app/image-revision'), 0, 0o444));
  fs.chownSync(resolveImagePath('app/image-revision'), image.uid, 0);
  await assertStartupError(image.command, BOT, /a file that root owns/);
  setRootOwnership(resolveImagePath('app/image-revision'), 0, 0o666);
  await assertStartupError(image.command, BOT, /a file that root owns/);
});

await test("it serves with the chart's variables and mounts, and rejects a secret file with unsafe permissions", async () => {
  const sandbox = startProcess([...image.entrypoint, 'sandbox']);
  const lines = (await readUntil(sandbox.stdout, /# ready/)).matchAll(/^(\w+)=(.*)$/gm);
  const values = Object.fromEntries([...lines].map(([, name, value]) => [name, value]));
  const options = [
    '--values=config/chart/ci/minimal-values.yaml',
    '--show-only=templates/deployment.yaml',
    '--set=drainDelaySeconds=0',
    ...['SHM_BASE_URL', 'REMNA_BASE_URL'].map((name) => `--set=settings.${name}=${values[name]}`),
  ];
  const pod = parse(String(execFileSync('helm', ['template', 'config/chart', ...options]))).spec.template
    .spec;
  const { fsGroup, runAsUser, runAsGroup } = pod.securityContext;
  const [{ env, ports, volumeMounts, livenessProbe, readinessProbe }] = pod.containers;
  assert.deepEqual([runAsUser, runAsGroup, ports[0].containerPort], [image.uid, image.gid, image.port]);

  const [secrets, state] = volumeMounts.map(({ mountPath }) => resolveImagePath(mountPath));
  mountSecrets(secrets, pod.volumes[0].projected, fsGroup, { ...values, HQ_MCP_HTTP_TOKENS: `ci:${TOKEN}` });
  setRootOwnership(state, fsGroup, 0o2777);
  const variables = Object.fromEntries(env.map(({ name, value }) => [name, value]));
  const { server, port } = await startServer(image.command, variables);

  const url = `http://127.0.0.1:${port}`;
  for (const { httpGet } of [livenessProbe, readinessProbe]) assert((await fetch(url + httpGet.path)).ok);
  // It reads both systems, and keeps its scan in the state directory.
  const call = { method: 'POST', headers: { authorization: `Bearer ${TOKEN}` }, body: '{}' };
  const { outcome, data } = await (await fetch(`${url}/v1/tools/sync_audit`, call)).json();
  assert.equal(outcome, 'ok');
  assert(data.coverage.services.read > 0 && data.coverage.panelUsers.read > 0);
  assert.notDeepEqual(fs.readdirSync(state), []);
  server.kill('SIGTERM');
  assert.equal(await server.exited, 0);

  for (const [gid, mode, pattern] of [
    [fsGroup, 0o644, /SHM_ADMIN_AUTH_FILE: expected a file that others cannot read/],
    [fsGroup, 0o460, /SHM_ADMIN_AUTH_FILE: .* its group cannot write/],
    [0, 0o440, /SHM_ADMIN_AUTH_FILE: expected a readable file \(EACCES\)/],
  ]) {
    setRootOwnership(join(secrets, 'SHM_ADMIN_AUTH'), gid, mode);
    await assertStartupError(image.command, variables, pattern);
  }
});

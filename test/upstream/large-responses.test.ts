import { Readable } from 'node:stream';
import { gzipSync } from 'node:zlib';
import * as z from 'zod';
import { RemnaClient } from '../../src/remna/api/remna.client.js';
import { CallScope } from '../../src/upstream/call-scope.js';
import { readResponseText } from '../../src/upstream/response-body.js';
import { defineRoute } from '../../src/upstream/route.js';
import { connectHq } from '../support/hq.js';
import { useSandbox } from '../support/systems.js';
import { waitUntil } from '../support/wait-until.js';

const sandbox = useSandbox();
const MIB = 1024 * 1024;
const SOURCE = 'GET /admin/user';

async function connectWithPadding(byteCount: number, encoding: string) {
  const hq = await connectHq(sandbox.env);
  hq.shm.interceptSource(SOURCE, async (_, forward) => {
    const { status, body } = await forward();
    const padded = Buffer.concat([Buffer.from(body), Buffer.alloc(byteCount, ' ')]);
    const headers = {
      gzip: { 'content-encoding': 'gzip' },
      'content-length': { 'content-length': padded.length },
    }[encoding];
    return { status, headers, body: (encoding === 'gzip' ? gzipSync(padded) : padded) as any };
  });
  return hq;
}

describe.each(['chunked', 'content-length', 'gzip'])('a %s response', (encoding) => {
  const buildArguments = () => ({ text: sandbox.cases.healthy.email, include_blocked: true });

  test('of 6 MiB is read', async () => {
    const hq = await connectWithPadding(6 * MIB, encoding);
    expect((await hq.callTool('client_search', buildArguments())).matches).toMatchObject([
      { user_id: sandbox.cases.healthy.userId },
    ]);
  });

  test('of over 64 MiB fails as too_large, and is requested once', async () => {
    const hq = await connectWithPadding(64 * MIB, encoding);
    expect(await hq.expectToolError('client_search', buildArguments())).toMatch(/64 MiB \(too_large\)/);
    expect(hq.shm.listRequests(SOURCE)).toHaveLength(1);
  });
});

test('only two large bodies are read at a time, and a waiting one can be aborted', async () => {
  const bodies = [1, 2, 3, 4].map(() => new Readable({ read() {} }));
  const controllers = bodies.map(() => new AbortController());
  const reads = bodies.map((body, index) => {
    body.push(Buffer.alloc(5 * MIB));
    return readResponseText({ headers: {}, body: body as any }, controllers[index].signal);
  });
  const listBufferedBytes = () => bodies.map(({ readableLength }) => readableLength);
  await waitUntil(() => listBufferedBytes().every((byteCount) => byteCount === 0));
  for (const body of bodies) body.push(Buffer.alloc(MIB));
  await waitUntil(() => bodies[1].readableLength === 0);
  expect(listBufferedBytes()).toEqual([0, 0, MIB, MIB]);

  controllers[3].abort();
  await expect(reads[3]).rejects.toThrow(/abort/);
  for (const body of bodies.slice(0, 3)) body.push(null);
  expect((await Promise.all(reads.slice(0, 3))).map(({ length }) => length / MIB)).toEqual([6, 6, 6]);
});

test('a call retains at most 16 MiB of responses for deduplication', async () => {
  const hq = await connectHq(sandbox.env);
  hq.remna.interceptor = async () => ({ status: 200, body: '{"response":[]}'.padEnd(9 * MIB) });
  const routes = [defineRoute('GET /api/nodes', z.unknown()), defineRoute('GET /api/hosts', z.unknown())];
  await CallScope.runInScope({ timeoutMs: 60_000 }, async () => {
    for (const route of [...routes, ...routes]) await hq.app.get(RemnaClient).call(route);
  });
  expect(hq.remna.requests.map(({ path }) => path)).toEqual(['/api/nodes', '/api/hosts', '/api/hosts']);
});

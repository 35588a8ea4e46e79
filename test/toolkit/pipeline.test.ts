import * as fc from 'fast-check';
import { truncateToFit } from '../../src/toolkit/output/output-budget.js';
import { dateTime } from '../../src/toolkit/date-range.js';
import { connectHq } from '../support/hq.js';
import { useSandbox } from '../support/systems.js';

const sandbox = useSandbox();

test.each([
  ['client_overview', {}, 'shm_user_id is required'],
  ['client_overview', { shm_user_id: null }, 'shm_user_id is required'],
  ['client_overview', { shm_user_id: 0 }, 'shm_user_id must be an integer of at least 1'],
  ['client_overview', { shm_user_id: 1.5 }, 'shm_user_id must be'],
  ['client_overview', { shm_user_id: 1e21 }, 'shm_user_id must be'],
  ['client_overview', { shm_user_id: 1, limit: 'all' }, 'limit must be'],
  ['client_overview', { shm_user_id: 1, user_id: 2 }, 'unknown argument "user_id" (accepted: shm_user_id,'],
  ['client_overview', { shm_user_id: 1, constructor: 2 }, 'unknown argument "constructor"'],
  ['client_resolve', { query: ' ' }, 'query must be'],
  ['client_resolve', { query: '\u200b' }, 'query contains no identifier'],
  ['client_resolve', { query: 'x'.repeat(1001) }, 'query must be'],
  ['sync_audit', { bucket: 'none' }, 'bucket must be one of'],
  ['sync_audit', { scan_id: '../../etc/passwd' }, 'scan_id must be a UUID'],
])('%s %j is refused by name before any request', async (tool, args, message) => {
  const hq = await connectHq(sandbox.env);
  expect(await hq.expectToolError(tool, args)).toContain(`${tool} failed (invalid_input): ${message}`);
  expect(hq.listRequests()).toEqual([]);
});

test.each([
  [0, 20],
  [null, 20],
  [5000, 100],
])('a limit of %j means %d', async (limit, meant) => {
  const result = await (
    await connectHq(sandbox.env)
  ).callTool('client_overview', { shm_user_id: 2, remna_user_id: null, limit });
  expect(result.shm.payments.limit).toBe(meant);
});

test('without a panel its tools are not listed, a person is told why, and the rest work', async () => {
  const hq = await connectHq({ ...sandbox.env, REMNA_BASE_URL: undefined, REMNA_API_TOKEN: undefined });
  expect((await hq.client.listTools()).tools.map(({ name }) => name)).not.toContain('sync_audit');
  expect(await hq.expectToolError('sync_audit')).toContain('It needs REMNA_BASE_URL and REMNA_API_TOKEN');
  expect(await hq.callTool('client_resolve', { query: sandbox.cases.healthy.email })).toMatchObject({
    shm: { count: 1 },
    remna: { count: null },
  });
});

test('a result is cut at rows until it fits, and going on skips nothing', async () => {
  const rows = fc.array(fc.string({ maxLength: 60 }), { maxLength: 400, size: 'max' });
  const property = fc.property(rows, rows, fc.integer({ min: 500, max: 5000 }), (data, other, maxBytes) => {
    const result = { list: { offset: 10, next_offset: null, data }, other, warnings: ['a', 'b'] };
    truncateToFit(result, maxBytes);
    const kept = result.list.data.length;
    expect(Buffer.byteLength(JSON.stringify(result))).toBeLessThanOrEqual(maxBytes);
    expect(result).toMatchObject({
      list: { data: data.slice(0, kept), next_offset: kept < data.length ? 10 + kept : null },
      warnings: ['a', 'b'],
    });
  });
  await fc.assert(property, { seed: 1, numRuns: 100 });
});

test.each([
  [' 2027-1-2 ', '2027-01-02'],
  ['02.01.2027 9:30', '2027-01-02T09:30'],
  ['january 2, 2027', '2027-01-02'],
  ['2 Jan 2027, 10:00:05 +03:00', '2027-01-02T10:00:05+03:00'],
  ['2027-01-02T10:00:00.000Z', '2027-01-02T10:00:00.000Z'],
  ['2027/1/2 24:00', '2027-01-03T00:00'],
  ['SEP 5 2027', '2027-09-05'],
  ['01/02/2027', undefined],
  ['2027-02-30', undefined],
  ['2027-01-02 25:00', undefined],
])('the date %j is read as %s', (typed, meant) => {
  const tidied = dateTime.normalizeValue!(typed);
  expect(dateTime.isValid(tidied) ? tidied : undefined).toBe(meant);
});

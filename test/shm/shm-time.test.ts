import { createTimeSchema } from '../../src/shm/api/shm-time.js';

test.each([
  ['Europe/Berlin', '2026-03-28 23:59:59', '2026-03-28T23:59:59+01:00'],
  ['Europe/Berlin', '2026-03-29 01:59:59', '2026-03-29T01:59:59+01:00'],
  ['Europe/Berlin', '2026-03-29 03:00:00', '2026-03-29T03:00:00+02:00'],
  ['Europe/Berlin', '2026-10-25 03:00:00', '2026-10-25T03:00:00+01:00'],
  ['Europe/Moscow', '2026-02-30 12:00:00', undefined],
  ['Europe/Moscow', '2026-02-01 25:00:00', undefined],
])('in %s, %s is read as %s', (zone, local, expected) => {
  expect(createTimeSchema(zone).safeParse(local).data).toBe(expected);
});

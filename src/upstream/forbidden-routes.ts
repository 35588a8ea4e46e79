import * as z from 'zod';
import { type Operation, defineRoute } from './route.js';

/** The only product file that may name these routes. The client refuses them, and so does the build. */
interface Prohibition {
  path: string;
  match: 'prefix' | 'exact' | 'contains';
  reason: string;
  /** Every method when absent. */
  methods?: string[];
}

function createPrefixRules(reason: string, paths: string[], methods?: string[]): Prohibition[] {
  return paths.map((path) => ({ path, match: 'prefix', reason, methods }));
}

const PROHIBITIONS: readonly Prohibition[] = [
  ...createPrefixRules('it returns private keys', [
    '/admin/server/identity',
    '/api/keygen',
    '/api/system/tools/x25519',
  ]),
  {
    path: '/admin/config',
    match: 'exact',
    reason: 'it returns every secret, and a write replaces a whole key',
  },
  ...createPrefixRules('it cannot be undone', ['/admin/template'], ['PUT', 'DELETE']),
  ...createPrefixRules('it fakes or rewrites a task', [
    '/admin/spool/manual/success',
    '/admin/spool/manual/set',
    '/admin/spool/manual/add',
  ]),
  {
    path: '/admin/spool',
    match: 'exact',
    methods: ['PUT'],
    reason: 'it can start a broadcast that nothing stops',
  },
  ...createPrefixRules(
    'the balance is not recomputed',
    ['/admin/user/pay', '/admin/user/bonus', '/admin/user/service/withdraw'],
    ['DELETE'],
  ),
  ...createPrefixRules(
    'this GET changes state',
    [
      '/promo/apply',
      '/template/',
      '/public/',
      '/user/passkey/register',
      '/user/auth/passkey',
      '/user/passwd/reset',
      '/telegram/webapp/auth',
      '/telegram/web/auth',
      '/telegram/web/callback',
    ],
    ['GET'],
  ),
  ...createPrefixRules('it grants lasting access', ['/api/tokens', '/api/auth', '/api/passkeys']),
  ...createPrefixRules('it can lock everyone out', [
    '/api/remnawave-settings',
    '/api/subscription-settings/',
  ]),
  {
    path: '/api/subscription-settings',
    match: 'prefix',
    methods: ['POST', 'PUT', 'PATCH', 'DELETE'],
    reason: 'it can lock everyone out',
  },
  ...createPrefixRules('it deletes users that nobody reviewed', ['/api/users/bulk/delete-by-status']),
  ...createPrefixRules('it takes the whole fleet down', ['/api/nodes/actions/restart-all']),
  { path: '/actions/reorder', match: 'contains', reason: "it changes everyone's default" },
  { path: '/bulk-actions/', match: 'contains', reason: 'it changes squads without a count' },
  { path: '/api/sub', match: 'exact', reason: 'it returns working configs' },
  ...createPrefixRules('it returns working configs', [
    '/api/subscriptions',
    '/api/sub/',
    '/api/connection-keys',
  ]),
];

/** Why this request must never be sent, if it must not. */
export function findProhibition(method: string, rawPath: string): string | undefined {
  const path = rawPath
    .toLowerCase()
    .replace(/\?.*/s, '')
    .replace(/\/{2,}/g, '/');
  return PROHIBITIONS.find((rule) => (rule.methods?.includes(method) ?? true) && matchesPath(rule, path))
    ?.reason;
}

function matchesPath({ path: forbidden, match }: Prohibition, path: string): boolean {
  if (match === 'contains') return path.includes(forbidden);
  if (match === 'prefix') return path.startsWith(forbidden);
  // Perl reads the key "0" as no key at all.
  return path.replace(/\/0?$/, '') === forbidden;
}

/** The one exception: queueing a tariff's own CREATE event for one service. */
export const RUN_CREATE_EVENT = defineRoute('PUT /admin/spool', z.array(z.unknown()), 'writes');

// Strict at each level: a broadcast needs `event.method`, which therefore cannot be sent.
const ONE_CREATE_EVENT = z.strictObject({
  user_id: z.int().positive(),
  settings: z.strictObject({ user_service_id: z.int().positive() }),
  event: z.strictObject({
    id: z.int(),
    kind: z.literal('UserService'),
    name: z.string().regex(/^create$/i),
    title: z.string().nullable(),
    server_gid: z.int().nullable(),
    settings: z.record(z.string(), z.unknown()).nullable(),
  }),
});

export function isOneCreateEvent(operation: Operation, body: unknown): boolean {
  return operation === RUN_CREATE_EVENT && ONE_CREATE_EVENT.safeParse(body).success;
}

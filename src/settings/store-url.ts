import { postgresUrl, type SqlUrl } from './sql-url.js';
import { matching, createTextSchema } from './value-types.js';

const SSL_MODES = ['disable', 'allow', 'prefer', 'require', 'verify-ca', 'verify-full'] as const;

export type SslMode = (typeof SSL_MODES)[number];

export interface StoreUrl extends Omit<SqlUrl, 'tls'> {
  /** By default `verify-full` for a public host, and `disable` for a private one. */
  sslMode: SslMode;
}

export const storeKey = matching(
  /^\S{32,}$/,
  '32 characters or more, without spaces; make one with `openssl rand -hex 32`',
);

export const postgresStoreUrl = createTextSchema(
  `a URL such as postgres://hq:your-password@postgres.internal/hq, percent-encoded, with no option but ?sslmode=${SSL_MODES.join('|')}`,
  (text): StoreUrl | undefined => {
    const sslMode = SSL_MODES.find((mode) => text.endsWith(`?sslmode=${mode}`));
    const url = postgresUrl.safeParse(sslMode ? text.replace(/=[\w-]+$/, '=verify-full') : text).data;
    if (!url) return undefined;
    const { tls, ...connection } = url;
    return { ...connection, sslMode: sslMode ?? (tls ? 'verify-full' : 'disable') };
  },
);

import { attempt } from 'es-toolkit';
import type * as z from 'zod';
import { isPrivateHost } from './backend-url.js';
import { createTextSchema } from './value-types.js';

export interface SqlUrl {
  /** Host, port and database, without the credentials. */
  address: URL;
  login: string;
  password: string;
  /** With a verified certificate: always for a public host, and on request for a private one. */
  tls: boolean;
}

const TLS_QUERY = '?sslmode=verify-full';

/** The drivers never see the URL itself, whose options could switch on local files or several statements. */
function createSqlUrlSchema(scheme: RegExp, example: string, defaultPort: number): z.ZodType<SqlUrl, string> {
  return createTextSchema(
    `a URL such as ${example}, percent-encoded, with no option but ${TLS_QUERY}`,
    (text) => {
      const url = URL.parse(text);
      if (!url || !scheme.test(url.protocol) || !/^\/[\w$-]+$/.test(url.pathname)) return undefined;
      if (!/^[\w.:[\]-]+$/.test(url.hostname) || url.hash || ![TLS_QUERY, ''].includes(url.search)) {
        return undefined;
      }
      const [, credentials] = attempt(() => [url.username, url.password].map(decodeURIComponent));
      const [login, password = ''] = credentials ?? [];
      if (!login) return undefined;
      const address = new URL(`${url.protocol}//${url.hostname}:${url.port || defaultPort}${url.pathname}`);
      return { address, login, password, tls: url.search === TLS_QUERY || !isPrivateHost(url.hostname) };
    },
  );
}

export const mysqlUrl = createSqlUrlSchema(
  /^mysql:$/,
  'mysql://hq_mcp:your-password@127.0.0.1:13306/shm',
  3306,
);

export const postgresUrl = createSqlUrlSchema(
  /^postgres(ql)?:$/,
  'postgres://hq_mcp:your-password@127.0.0.1:16767/postgres',
  5432,
);

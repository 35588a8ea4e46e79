import { attempt } from 'es-toolkit';
import { createUrlSchema } from './backend-url.js';
import { createTextSchema, matching } from './value-types.js';

export interface ProbeEndpoint {
  /** Whether the exporter is inside or outside the censored network. */
  vantage: 'inside' | 'outside';
  baseUrl: string;
  login: string;
  password: string;
}

const MAX_PROBE_COUNT = 10;
const exporterUrl = createUrlSchema('https://probe.example.com', (path) => path.replace(/\/probe$/, ''));

export const probeUrls = createTextSchema<ProbeEndpoint[]>(
  `inside=<url>,outside=<url>: at least one of each and at most ${MAX_PROBE_COUNT}, each https, or http to a private host`,
  (text) => {
    const entries = text
      .replace(/\s*=\s*/g, '=')
      .split(/[\s,;]+/)
      .filter(Boolean);
    const [, endpoints] = attempt(() => entries.map(parseProbeEndpoint));
    const hasBothVantages = new Set(endpoints?.map(({ vantage }) => vantage)).size === 2;
    return endpoints && hasBothVantages && endpoints.length <= MAX_PROBE_COUNT ? endpoints : undefined;
  },
);

function parseProbeEndpoint(entry: string): ProbeEndpoint {
  const [, vantage = '', scheme = '', login = '', password = '', address = ''] =
    /^(inside|outside)=(https?:\/\/)?(?:([^:@/]+):(.*)@)?(.+)$/i.exec(entry) ?? [];
  return {
    vantage: vantage.toLowerCase() === 'inside' ? 'inside' : 'outside',
    baseUrl: exporterUrl.parse(scheme + address),
    login: decodeURIComponent(login),
    password: decodeURIComponent(password),
  };
}

/** Kept whole, since receivers put tokens in the path and the query. */
export const webhookUrl = createTextSchema('an https address, or an http one of a private host', (text) => {
  const url = URL.parse(text);
  return url && !url.username && exporterUrl.safeParse(url.origin).success ? url.href : undefined;
});

export const standardWebhookSecret = matching(
  /^(whsec_)?[A-Za-z0-9+/]{22,}={0,2}$/,
  'whsec_ followed by at least 16 random bytes in base64',
);

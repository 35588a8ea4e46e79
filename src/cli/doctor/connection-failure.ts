import type { Backend, VariableName } from '../../settings/variables.js';
import { UpstreamError } from '../../upstream/upstream-error.js';
import type { Check } from './check.js';

export interface SystemDescription {
  name: string;
  urlVariable: VariableName;
  headersVariable?: VariableName;
  credentialsRemedy: string;
}

export const SYSTEMS: Record<Backend, SystemDescription> = {
  shm: {
    name: 'SHM',
    urlVariable: 'SHM_BASE_URL',
    headersVariable: 'SHM_HEADERS',
    credentialsRemedy: 'Check the login and password in SHM_ADMIN_AUTH, and that the account is an admin.',
  },
  remna: {
    name: 'Remnawave',
    urlVariable: 'REMNA_BASE_URL',
    headersVariable: 'REMNA_HEADERS',
    credentialsRemedy: "Create an API token in the panel's settings, and set REMNA_API_TOKEN.",
  },
  hetzner: {
    name: 'Hetzner',
    urlVariable: 'HETZNER_API_BASE',
    credentialsRemedy: "Create a token under the project's Security, API tokens, and set HETZNER_API_TOKEN.",
  },
};

/** Matched against the socket's error code, in order. */
const SOCKET_ERRORS: [code: RegExp, cause: string, remedy: string][] = [
  [/ENOTFOUND|EAI_/, 'the host name does not resolve', 'Check the host name'],
  [/ECONNREFUSED/, 'connection refused', 'Check that the system is running, and check the port'],
  [
    /CERT|SELF_SIGNED|UNABLE_TO_/,
    'its TLS certificate is not trusted',
    'Renew the certificate or set NODE_EXTRA_CA_CERTS to its CA file, and check the host name',
  ],
  [/SSL|TLS|EPROTO/, 'the TLS handshake failed', 'Check that the port serves TLS, and check the scheme'],
];

export function describeConnectionFailure(backend: Backend, error: unknown): Check {
  return describeServiceFailure(SYSTEMS[backend], error);
}

/** Classifies `error` as no response, rejected credentials, or a response that does not verify the credentials. */
export function describeServiceFailure(system: SystemDescription, error: unknown): Check {
  if (!(error instanceof UpstreamError)) throw error;
  const { name, urlVariable, headersVariable, credentialsRemedy } = system;
  const { reason, detail, code = '' } = error.failure;
  const problem = { name, status: 'problem' } as const;

  if (reason === 'unreachable' || reason === 'timeout') {
    const [, cause = reason === 'timeout' ? 'the request timed out' : 'the connection failed', remedy] =
      SOCKET_ERRORS.find(([pattern]) => pattern.test(code)) ?? [];
    return {
      ...problem,
      failure: 'no_answer',
      summary: `no response: ${cause}${code && ` (${code})`}. The credentials were not tested.`,
      remedy: `${remedy ?? 'Check the firewall, any proxy, and the address'} in ${urlVariable}.`,
    };
  }
  if (reason === 'credentials_rejected' || reason === 'scope_denied') {
    const summary = `the server rejected the credentials (${detail}).`;
    return { ...problem, failure: 'credentials_rejected', summary, remedy: credentialsRemedy };
  }
  const proxyHint = headersVariable
    ? ` If it is behind an authenticating proxy, set the required cookie or key in ${headersVariable}.`
    : '';
  return {
    ...problem,
    failure: 'inconclusive',
    summary: `the response does not verify the credentials (${detail}).`,
    remedy: ['rate_limited', 'server_error'].includes(reason)
      ? error.remedy
      : `Check ${urlVariable}.${proxyHint}`,
  };
}

import { hash } from 'node:crypto';
import { once } from 'node:events';
import type { AddressInfo } from 'node:net';
import express from 'express';
import { exportJWK, generateKeyPair, SignJWT } from 'jose';
import { formatCallersFile } from '../support/callers.js';
import { registerCleanup } from '../support/hq.js';
import { createHttpClient } from '../support/http.js';
import { useSandbox } from '../support/systems.js';
import { waitUntil } from '../support/wait-until.js';
import { serveConsole } from './support.js';

const sandbox = useSandbox({ clients: 0 });
const PUBLIC_URL = 'https://hq.example.com';

/** An issuer whose authorization code is `<group> <PKCE challenge>`. */
async function startIssuer() {
  const { publicKey, privateKey } = await generateKeyPair('RS256');
  const app = express();
  const server = registerCleanup(app.listen(0, '127.0.0.1'));
  await once(server, 'listening');
  const issuer = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const signToken = (claims: object) =>
    new SignJWT({ iss: issuer, ...claims })
      .setProtectedHeader({ alg: 'RS256' })
      .setIssuedAt()
      .setExpirationTime('5m')
      .sign(privateKey);
  app.get('/.well-known/openid-configuration', (_request, response) =>
    response.json({
      issuer,
      authorization_endpoint: `${issuer}/authorize`,
      token_endpoint: `${issuer}/token`,
    }),
  );
  app.get('/keys', async (_request, response) => response.json({ keys: [await exportJWK(publicKey)] }));
  app.post('/token', express.urlencoded(), async ({ body }, response) => {
    const [group, challenge] = body.code.split(' ');
    if (
      hash('sha256', body.code_verifier, 'base64url') !== challenge ||
      body.redirect_uri !== `${PUBLIC_URL}/console/oidc/callback`
    )
      return response.status(400).json({ error: 'invalid_grant' });
    return response.json({
      token_type: 'Bearer',
      access_token: await signToken({ aud: body.resource, sub: 'u1', groups: [group] }),
      id_token: await signToken({ aud: body.client_id, sub: 'pairwise-u1' }),
    });
  });
  return issuer;
}

test('OIDC sign-in gives the rights of a group, for as long as the callers file lists it', async () => {
  const issuer = await startIssuer();
  const groups = [{ name: 'leads', profile: 'human', may_approve: true }];
  const oidc = {
    issuer,
    audience: `${PUBLIC_URL}/mcp`,
    jwks_uri: `${issuer}/keys`,
    console: { client_id: 'hq-console' },
    groups,
  };
  const server = await serveConsole({ ...sandbox.env, HQ_MCP_PUBLIC_URL: PUBLIC_URL }, { oidc });
  const followStep = async (step: string, cookie = '') => {
    const { headers } = await fetch(`${server.url}/console/oidc/${step}`, {
      redirect: 'manual',
      headers: { cookie },
    });
    return { location: headers.get('location')!, cookie: headers.getSetCookie().at(-1)!.split(';')[0]! };
  };
  const signIn = async (group: string, overrides: object = {}) => {
    const { location, cookie } = await followStep('start?route=/jobs');
    const { state, code_challenge } = Object.fromEntries(new URL(location).searchParams);
    const query = new URLSearchParams({ state: state!, code: `${group} ${code_challenge}`, ...overrides });
    return followStep(`callback?${query.toString()}`, cookie);
  };

  const failures = [
    await signIn('guests'),
    await signIn('leads', { state: 'other' }),
    await signIn('leads', { code: 'leads other' }),
    await followStep('callback?code=a&state=b'),
  ];
  expect(failures).toEqual(
    ['denied', 'failed', 'failed', 'failed'].map((failure) => ({
      location: `../../console#/?sign_in=${failure}`,
      cookie: 'hq_sign_in=',
    })),
  );

  const { location, cookie } = await signIn('leads');
  const getSession = () =>
    createHttpClient(server.url, { cookie, 'x-hq-console': '1' }).sendRequest('GET', '/v1/console/session');
  expect([location, (await getSession()).body]).toMatchObject([
    '../../console#/jobs',
    { caller: `oidc:${issuer} u1`, rights: { approve: true, controlJobs: false } },
  ]);
  server.file.write(formatCallersFile({ anna: {} }, { oidc: { ...oidc, groups: [] } }));
  await waitUntil(async () => (await getSession()).status === 401);
});

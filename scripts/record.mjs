// Records exchanges from a disposable installation, scrubbed by the redaction rules.
//   npm run record -- requests.jsonl > test/recordings/shm/new.jsonl
// Each input line is {"note", "request": {"method", "path", "query", "body"}}, so a recording can be re-recorded.
import { readFileSync } from 'node:fs';
import { attempt } from 'es-toolkit';
import { Redactor } from '../build/redaction/redactor.js';
import { Settings } from '../build/settings/settings.js';
import { readLiveEnvironment } from './lib/live-environment.mjs';

const env = readLiveEnvironment();
const redactor = new Redactor(Settings.parseEnvironment(env).secrets);

function resolveDestination(path) {
  if (!path.startsWith('/api/')) {
    return {
      url: env.SHM_BASE_URL + path.replace(/^\/shm\/v1/, ''),
      headers: { authorization: `Basic ${btoa(env.SHM_ADMIN_AUTH)}` },
    };
  }
  const headers = {
    authorization: `Bearer ${env.REMNA_API_TOKEN}`,
    'x-forwarded-for': '127.0.0.1',
    'x-forwarded-proto': 'https',
  };
  return { url: env.REMNA_BASE_URL + path, headers };
}

function redactBody(text, path) {
  const [parseError, json] = attempt(() => JSON.parse(text));
  if (parseError) return redactor.redactText(text);
  // The redactor cannot recognise a session id by its key or its format.
  return redactor.redactValue(
    /\/(auth|session)$/.test(path) && json.id ? { ...json, id: '<redacted>' } : json,
  );
}

for (const line of readFileSync(process.argv[2] ?? 0, 'utf8')
  .split('\n')
  .filter((each) => each.trim())) {
  const { note, request } = JSON.parse(line);
  const { method = 'GET', path, query = {}, body = null } = request;
  const { url, headers } = resolveDestination(path);
  const httpResponse = await fetch(`${url}?${new URLSearchParams(query)}`, {
    method,
    redirect: 'manual',
    headers: { ...headers, 'content-type': 'application/json' },
    ...(body !== null && { body: JSON.stringify(body) }),
  });
  const response = {
    status: httpResponse.status,
    contentType: httpResponse.headers.get('content-type'),
    body: redactBody(await httpResponse.text(), path),
  };
  console.log(
    JSON.stringify({ note, request: redactor.redactValue({ method, path, query, body }), response }),
  );
}

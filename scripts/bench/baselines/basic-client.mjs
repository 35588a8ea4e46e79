async function fetchJson(url, query, headers) {
  const response = await fetch(`${url}?${new URLSearchParams(query)}`, { headers });
  const body = await response.text();
  if (response.status === 404) return null;
  if (!response.ok) throw new Error(`GET ${url} returned HTTP ${response.status}`);
  return body ? JSON.parse(body) : null;
}

/** A GET-only client that uses Basic auth on every SHM request. It returns null for 404 or an empty body. */
export function createBasicClient({ SHM_BASE_URL, SHM_ADMIN_AUTH, REMNA_BASE_URL, REMNA_API_TOKEN }) {
  const basic = { authorization: `Basic ${Buffer.from(SHM_ADMIN_AUTH).toString('base64')}` };
  const bearer = {
    authorization: `Bearer ${REMNA_API_TOKEN}`,
    'x-forwarded-for': '127.0.0.1',
    'x-forwarded-proto': 'https',
  };
  return {
    shm: (path, query) => fetchJson(SHM_BASE_URL + path, query, basic),
    panel: async (path, query) => (await fetchJson(REMNA_BASE_URL + path, query, bearer))?.response ?? null,
  };
}

import { setTimeout as sleep } from 'node:timers/promises';

export interface ScenarioEnv {
  SHM_BASE_URL: string;
  SHM_ADMIN_AUTH: string;
  REMNA_BASE_URL: string;
  REMNA_API_TOKEN: string;
}

export interface ShmRequest {
  /** An object, such as `filter`, is sent as JSON. */
  query?: Record<string, string | number | object>;
  body?: unknown;
}

/** `body` is parsed when it is JSON, and is the text otherwise. */
export interface ApiResponse {
  status: number;
  body: any;
}

const POLL_INTERVAL_MS = 50;
// The real spool worker can take 20 seconds to notice a task.
const WAIT_TIMEOUT_MS = 45_000;

/** Clients for SHM and the panel, independent of the product's clients so that they cannot share a bug. */
export class SystemsApi {
  private shmCredentials: Promise<Record<string, string>> | undefined;

  constructor(readonly env: ScenarioEnv) {}

  /** Never throws on a status. `path` is relative to `/shm/v1`. */
  async requestShm(
    method: string,
    path: string,
    { query = {}, body }: ShmRequest = {},
  ): Promise<ApiResponse> {
    const url = new URL(joinUrl(this.env.SHM_BASE_URL, path));
    for (const [name, value] of Object.entries(query)) {
      url.searchParams.set(name, typeof value === 'object' ? JSON.stringify(value) : String(value));
    }
    this.shmCredentials ??= this.createShmSession();
    return sendRequest(method, url, await this.shmCredentials, body);
  }

  /** Never throws on a status. `path` may leave out `/api`. */
  requestPanel(method: string, path: string, body?: unknown): Promise<ApiResponse> {
    return sendRequest(method, this.getPanelUrl(path), this.getPanelHeaders(), body);
  }

  async requestShmRows(method: string, path: string, request?: ShmRequest): Promise<any[]> {
    return requireSuccess(`SHM ${method} ${path}`, await this.requestShm(method, path, request)).data;
  }

  /** SHM returns 200 with no row for some rejected writes, so that also throws. */
  async requestShmRow(method: string, path: string, request?: ShmRequest): Promise<any> {
    const [row] = await this.requestShmRows(method, path, request);
    if (row == null) throw new Error(`SHM ${method} ${path} returned no row`);
    return row;
  }

  async requestPanelData(method: string, path: string, body?: unknown): Promise<any> {
    return requireSuccess(`Panel ${method} ${path}`, await this.requestPanel(method, path, body)).response;
  }

  getPanelUrl(path: string): string {
    return joinUrl(joinUrl(this.env.REMNA_BASE_URL, 'api'), path.replace(/^\/?api\//, ''));
  }

  getPanelHeaders(): Record<string, string> {
    return {
      Authorization: `Bearer ${this.env.REMNA_API_TOKEN}`,
      'X-Forwarded-For': '127.0.0.1',
      'X-Forwarded-Proto': 'https',
    };
  }

  /** Polls until `read` returns a truthy value, and returns it. */
  async waitUntil<Result>(
    description: string,
    read: () => Promise<Result | undefined | false>,
  ): Promise<Result> {
    for (
      const deadline = Date.now() + WAIT_TIMEOUT_MS;
      Date.now() < deadline;
      await sleep(POLL_INTERVAL_MS)
    ) {
      const result = await read();
      if (result) return result;
    }
    throw new Error(`Timed out after ${WAIT_TIMEOUT_MS} ms waiting for ${description}`);
  }

  private async createShmSession(): Promise<Record<string, string>> {
    const { SHM_BASE_URL, SHM_ADMIN_AUTH } = this.env;
    const [login, ...password] = SHM_ADMIN_AUTH.split(':');
    const credentials = { login, password: password.join(':') };
    const { body } = await sendRequest('POST', joinUrl(SHM_BASE_URL, 'user/auth'), {}, credentials);
    if (body.id) return { 'session-id': body.id };
    return { authorization: `Basic ${Buffer.from(SHM_ADMIN_AUTH).toString('base64')}` };
  }
}

export function requireSuccess(description: string, { status, body }: ApiResponse): any {
  if (status >= 300) throw new Error(`${description} returned ${status}: ${JSON.stringify(body)}`);
  return body;
}

function joinUrl(base: string, path: string): string {
  return `${base.replace(/\/$/, '')}/${path.replace(/^\//, '')}`;
}

async function sendRequest(
  method: string,
  url: URL | string,
  headers: Record<string, string>,
  body: unknown,
): Promise<ApiResponse> {
  const response = await fetch(url, {
    method,
    headers: body === undefined ? headers : { ...headers, 'content-type': 'application/json' },
    body: body === undefined ? undefined : JSON.stringify(body),
  });
  const text = await response.text();
  try {
    return { status: response.status, body: JSON.parse(text) };
  } catch {
    return { status: response.status, body: text };
  }
}

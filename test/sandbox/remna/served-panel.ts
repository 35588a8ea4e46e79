import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { createPanelApp } from '../../../src/sandbox/remna/panel-app.js';
import { type PanelOptions, PanelState } from '../../../src/sandbox/remna/panel-state.js';
import type { Recording } from '../../support/recordings.js';

export type PanelRequest = Partial<Recording['request']> & { path: string };
/** `undefined` leaves out a header that is otherwise sent. */
export type HeaderOverrides = Record<string, string | undefined>;

export interface ServedPanel {
  state: PanelState;
  sendRequest(request: PanelRequest, headers?: HeaderOverrides): Promise<Recording['response']>;
  close(): void;
}

/** The panel simulator alone, on a free loopback port. */
export async function servePanel(options?: PanelOptions): Promise<ServedPanel> {
  const state = new PanelState(options);
  const server = createServer(createPanelApp(state)).listen(0, '127.0.0.1');
  await once(server, 'listening');
  const origin = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const defaultHeaders = {
    authorization: `Bearer ${state.token}`,
    'content-type': 'application/json',
    'x-forwarded-for': '127.0.0.1',
    'x-forwarded-proto': 'https',
  };
  return {
    state,
    sendRequest: (request, headers) => sendRequest(origin, request, { ...defaultHeaders, ...headers }),
    close: () => server.close().closeAllConnections(),
  };
}

async function sendRequest(
  origin: string,
  request: PanelRequest,
  headers: HeaderOverrides,
): Promise<Recording['response']> {
  const { method = 'GET', path, query, body = null } = request;
  const url = new URL(path, origin);
  url.search = new URLSearchParams(query).toString();
  const response = await fetch(url, {
    method,
    headers: Object.entries(headers).filter((header): header is [string, string] => header[1] !== undefined),
    body: body === null || typeof body === 'string' ? body : JSON.stringify(body),
  }).catch(() => null);
  if (!response) return { status: null, contentType: null, body: null };
  const text = await response.text();
  return {
    status: response.status,
    contentType: response.headers.get('content-type'),
    body: text === '' ? null : JSON.parse(text),
  };
}

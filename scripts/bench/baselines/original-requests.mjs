// The requests that the original hq-mcp makes, behind its tool names on stdio. What it caches (the name
// prefixes, whether SHM has accounts) is read before any timing, and nothing is classified or masked.
import { setTimeout } from 'node:timers/promises';
import { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js';
import { StdioServerTransport } from '@modelcontextprotocol/sdk/server/stdio.js';
import { z } from 'zod';
import { createBasicClient } from './basic-client.mjs';

const PAGE_SIZE = 500;
const PANEL_PAUSE_MS = 200;

const { shm, panel } = createBasicClient(process.env);
const [config, hasAccounts] = await Promise.all([
  shm('/admin/config/remnawave'),
  shm('/admin/user/accounts', { limit: 1 }),
]);
const { storage_prefix = 'vpn_mrzb_', name_prefix } = config?.data[0] ?? {};
const prefixes = name_prefix ? [name_prefix] : ['HQVPN_', 'remnawave_', 'us_'];
const filterByClient = (user_id) => ({ filter: JSON.stringify({ user_id }) });

async function findPanelUser({ user_id, user_service_id }) {
  const stored = await shm(`/admin/storage/manage/${storage_prefix}${user_service_id}`, { user_id });
  if (stored?.response?.id) return panel(`/api/users/${stored.response.id}`);
  for (const prefix of prefixes) {
    const user = await panel(`/api/users/by-username/${prefix}${user_service_id}`);
    if (user) return user;
  }
  return null;
}

async function readAllPages(readPage, pauseMs = 0) {
  const allRows = [];
  for (;;) {
    const { rows, total } = await readPage(allRows.length);
    allRows.push(...rows);
    if (rows.length === 0 || allRows.length >= total) return allRows;
    if (pauseMs) await setTimeout(pauseMs);
  }
}

const readShmRows = (path, query) =>
  readAllPages(async (offset) => {
    const { data, items } = await shm(path, { ...query, limit: PAGE_SIZE, offset });
    return { rows: data, total: items };
  });

const TOOLS = {
  async client_resolve({ query }) {
    const [{ data: clients }] = await Promise.all([
      shm('/admin/user/search', { text: query, limit: 25 }),
      hasAccounts && shm('/admin/user/accounts', { login: query }),
    ]);
    const first = clients.slice(0, 3);
    await Promise.all([
      panel('/api/users/stream', { email: query, size: 100 }),
      ...(hasAccounts
        ? first.map(({ user_id }) => shm('/admin/user/accounts', filterByClient(user_id)))
        : []),
    ]);
    const lists = await Promise.all(first.map(({ user_id }) => shm('/admin/user/service', { user_id })));
    const services = lists.flatMap(({ data }) => data).slice(0, 8);
    const users = await Promise.all(services.map(findPanelUser));
    return { shm_user_id: first[0]?.user_id, remna_user_id: users.find(Boolean)?.id };
  },

  client_overview: ({ shm_user_id: user_id, remna_user_id }) =>
    Promise.all([
      shm('/admin/user', { user_id }),
      ...['service', 'pay', 'service/withdraw'].map((list) =>
        shm(`/admin/user/${list}`, { user_id, limit: 20 }),
      ),
      hasAccounts && shm('/admin/user/accounts', filterByClient(user_id)),
      remna_user_id && panel(`/api/users/${remna_user_id}`),
      remna_user_id && panel(`/api/hwid/devices/${remna_user_id}`),
    ]),

  async provisioning_diagnose({ shm_user_id: user_id }) {
    const [services] = await Promise.all([
      shm('/admin/user/service', { user_id, limit: 50 }),
      shm('/admin/spool', { user_id, limit: 100 }),
      shm('/admin/spool/history', { user_id, limit: 100 }),
    ]);
    return Promise.all(services.data.slice(0, 10).map(findPanelUser));
  },

  async sync_audit() {
    const [services, , , panelUsers] = await Promise.all([
      readShmRows('/admin/user/service'),
      readShmRows('/admin/user'),
      readShmRows('/admin/user', { filter: '{"block":1}' }),
      readAllPages(async (start) => {
        const { users, total } = await panel('/api/users', { size: PAGE_SIZE, start });
        return { rows: users, total };
      }, PANEL_PAUSE_MS),
    ]);
    return {
      complete: { shm: true, panel: true },
      coverage: { services: { read: services.length }, panelUsers: { read: panelUsers.length } },
    };
  },
};

const server = new McpServer({ name: 'baseline', version: '1' });
for (const [name, handler] of Object.entries(TOOLS)) {
  server.registerTool(name, { inputSchema: z.looseObject({}) }, async (args) => ({
    content: [{ type: 'text', text: JSON.stringify(await handler(args)) }],
  }));
}
await server.connect(new StdioServerTransport());

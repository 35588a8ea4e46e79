import { connectHq } from '../support/hq.js';
import { isLive, useSandbox } from '../support/systems.js';

const token = process.env.HQ_LIVE_HETZNER_API_TOKEN;
const sandbox = isLive ? undefined : useSandbox({ clients: 60 });

/** The real Hetzner API is called only under `npm run test:live` with HQ_LIVE_HETZNER_API_TOKEN set. */
function getProjectEnv() {
  const { HETZNER_API_BASE, HETZNER_API_TOKEN } = sandbox?.env ?? {
    HETZNER_API_BASE: process.env.HQ_LIVE_HETZNER_API_BASE ?? 'https://api.hetzner.cloud/v1',
    HETZNER_API_TOKEN: token,
  };
  return { HETZNER_API_BASE, HETZNER_API_TOKEN, HQ_MCP_MODE: 'ro', MAX_OUTPUT_BYTES: '5000000' };
}

(isLive && !token ? test.skip : test)(
  'a Hetzner project can be read (live with HQ_LIVE_HETZNER_API_TOKEN)',
  async () => {
    const hq = await connectHq(getProjectEnv());
    expect((await hq.callTool('hcloud_get_pricing')).pricing.currency).toMatch(/^[A-Z]{3}$/);
    expect((await hq.callTool('hcloud_list_locations')).locations.length).toBeGreaterThan(0);
    const paged = await hq.callTool('hcloud_raw_request', {
      method: 'GET',
      path: '/server_types',
      query: { per_page: 4 },
    });
    expect(paged.server_types.length).toBeGreaterThan(4);
    for (const kind of ['firewalls', 'volumes', 'primary_ips', 'floating_ips', 'load_balancers'])
      expect((await hq.callTool(`hcloud_list_${kind}`))[kind]).toBeInstanceOf(Array);

    const { servers } = await hq.callTool('hcloud_list_servers');
    for (const { id, name } of servers.slice(0, 1)) {
      expect((await hq.callTool('hcloud_get_server', { name })).server.id).toBe(id);
      expect(
        (await hq.callTool('hcloud_get_server_metrics', { id, type: 'cpu' })).metrics.step,
      ).toBeGreaterThan(0);
    }
    expect(hq.listWrites()).toEqual([]);
  },
);

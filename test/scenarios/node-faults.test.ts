import { randomBytes, randomInt } from 'node:crypto';
import { rewriteJsonResponse } from '../support/faults.js';
import { connectHq, getWarningCodes } from '../support/hq.js';
import { generateUniqueName } from '../support/scenario/scenario.js';
import { useSystems } from '../support/systems.js';
import { RW } from '../support/writes.js';

const systems = useSystems({ clients: 0 });
const paths: string[] = [];
const nodes = {} as Record<'unset' | 'permissive' | 'strict', any>;

async function createResource(path: string, body: object) {
  const resource = await systems.scenario.requestPanelData('POST', path, body);
  paths.unshift(`${path}/${resource.uuid}`);
  return resource;
}

async function createRealityNode(minClientVer?: string) {
  const name = generateUniqueName();
  const privateKey = randomBytes(32).toString('base64url');
  const realitySettings = {
    target: '127.0.0.1:9',
    serverNames: ['example.com'],
    shortIds: [''],
    privateKey,
    minClientVer,
  };
  const inbound = {
    tag: name,
    port: 443,
    protocol: 'vless',
    settings: { clients: [], decryption: 'none' },
    streamSettings: { network: 'raw', security: 'reality', realitySettings },
  };
  const config = { inbounds: [inbound], outbounds: [{ tag: 'DIRECT', protocol: 'freedom' }] };
  const profile = await createResource('config-profiles', { name, config });
  return createResource('nodes', {
    name,
    address: `127.77.${randomInt(255)}.${randomInt(1, 255)}`,
    port: 9,
    configProfile: { activeConfigProfileUuid: profile.uuid, activeInbounds: [profile.inbounds[0].uuid] },
  });
}

/** No agent listens on the nodes' port, so what an agent reports is written into the panel's response. */
async function diagnoseNode({ uuid }, reported: object) {
  const hq = await connectHq({ ...systems.env, ...RW });
  hq.remna.interceptSource(
    'GET /api/nodes',
    rewriteJsonResponse(({ response }) => response.forEach((node) => Object.assign(node, reported))),
  );
  return hq.callTool('node_diagnose', { node: uuid });
}

beforeAll(async () => {
  nodes.unset = await createRealityNode();
  nodes.permissive = await createRealityNode('1.8.2');
  nodes.strict = await createRealityNode('25.1.1');
});

describe('node_diagnose', () => {
  afterAll(async () => {
    for (const path of paths) await systems.scenario.requestPanel('DELETE', path);
  });

  test.each([
    ['unset', '26.7.11', true],
    ['unset', '26.10.1', true],
    ['unset', '26.6.27', false],
    ['permissive', '26.7.28', false],
    ['strict', '26.6.27', true],
  ] as const)(
    'with minClientVer %s on Xray %s, warns that Clash apps are rejected: %s',
    async (name, xray, expected) => {
      const result = await diagnoseNode(nodes[name], {
        isConnected: true,
        versions: { xray, node: '3.3.2' },
      });
      expect([getWarningCodes(result).includes('reality_rejects_clash'), result.degraded]).toEqual([
        expected,
        [],
      ]);
    },
  );

  test.each([
    [
      'Xray Core process is not running anymore (s6: down) · listen tcp 0.0.0.0:443: bind: address already in use',
      'xray_failed',
      false,
    ],
    ['XML-RPC fault: SPAWN_ERROR: xray', 'xray_failed', false],
    ['Xray Core did not become ready in time', 'xray_failed', false],
    ['Command failed: /command/s6-svc -wu -T 10000 -o /run/service/xray', 'xray_failed', false],
    [
      'Outdated version 2.6.1 of Remnawave Node. Please upgrade to the latest version (>= 2.7.0).',
      'agent_outdated',
      false,
    ],
    ['Required info is missing. Outdated version?', 'agent_outdated', false],
    ['"getaddrinfo ENOTFOUND xray.example.com"', 'agent_unreachable', true],
  ])('classifies the error %s as %s', async (lastStatusMessage, verdict, suggestsRestart) => {
    const result = await diagnoseNode(nodes.unset, { isConnected: false, lastStatusMessage });
    const hasRestart = result.next.some((call) => call.arguments.action === 'restart');
    expect([result.verdict, hasRestart]).toEqual([verdict, suggestsRestart]);
  });
});

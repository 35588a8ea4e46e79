import type { XrayConfig, XrayInbound } from './fleet-records.js';

export const REALITY_TARGET_DOMAIN = 'www.example.com';

export function buildSalamanderMask(): object {
  return { udp: [{ type: 'salamander', settings: { password: 'EXAMPLE-hy2-obfs-password' } }] };
}

export function buildRealityConfig(tag: string, port: number): XrayConfig {
  const config = buildXrayConfig({
    tag,
    port,
    listen: '0.0.0.0',
    protocol: 'vless',
    settings: { clients: [], decryption: 'none' },
    streamSettings: {
      network: 'raw',
      security: 'reality',
      realitySettings: {
        target: `${REALITY_TARGET_DOMAIN}:443`,
        shortIds: ['EXAMPLE1'],
        privateKey: `EXAMPLE_reality_private_key_${String(port).padStart(14, '0')}A`,
        serverNames: [REALITY_TARGET_DOMAIN],
      },
    },
  });
  return { log: { loglevel: 'warning' }, routing: { rules: [] }, ...config };
}

export function buildHysteriaConfig(tag: string, port: number): XrayConfig {
  return buildXrayConfig({
    tag,
    port,
    protocol: 'hysteria',
    settings: { clients: [], version: 2 },
    streamSettings: {
      network: 'hysteria',
      security: 'tls',
      finalmask: buildSalamanderMask(),
      tlsSettings: {
        alpn: ['h3'],
        certificates: [{ key: ['EXAMPLE-tls-private-key'], certificate: ['EXAMPLE-certificate'] }],
      },
      hysteriaSettings: { version: 2 },
    },
  });
}

function buildXrayConfig(inbound: XrayInbound): XrayConfig {
  return {
    inbounds: [inbound],
    outbounds: [
      { tag: 'DIRECT', protocol: 'freedom' },
      { tag: 'BLOCK', protocol: 'blackhole' },
    ],
  };
}

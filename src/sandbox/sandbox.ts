import { generateBusiness } from './business/generate-business.js';
import { SandboxClock } from './clock.js';
import { createHetznerApp, HETZNER_API_PATH } from './hetzner/hetzner-app.js';
import { HetznerState } from './hetzner/hetzner-state.js';
import { serveOnLoopback } from './loopback-server.js';
import { linkNodesToServers } from './node-connections.js';
import type { SeededCase, SeededCaseName } from './seeded-cases.js';
import { createPanelApp } from './remna/panel-app.js';
import { PanelState } from './remna/panel-state.js';
import { ADMIN } from './shm/db/fresh-install.js';
import { createShmApp, SHM_API_PATH } from './shm/shm-app.js';
import { ShmState, type ShmVersion } from './shm/shm-state.js';
import { serveSmtp } from './smtp/smtp-listener.js';
import { SmtpState } from './smtp/smtp-state.js';
import { createCustomerChatLookup } from './telegram/customer-chats.js';
import { createTelegramApp } from './telegram/telegram-app.js';
import { TelegramState } from './telegram/telegram-state.js';

export const MAX_SANDBOX_CLIENTS = 200_000;

export interface SandboxOptions {
  /** Includes the clients of the seeded cases, which are created even if this number is smaller. */
  clients?: number;
  seed?: number;
  /** Shared by the three simulators. Defaults to the system time. */
  clock?: SandboxClock;
  latencyMs?: number;
  shmVersion?: ShmVersion;
  adminSecondFactor?: boolean;
  /** Silently caps the page size of every system. */
  maxPageSize?: number;
}

export type SandboxEnv = Record<
  | 'SHM_BASE_URL'
  | 'SHM_ADMIN_AUTH'
  | 'REMNA_BASE_URL'
  | 'REMNA_API_TOKEN'
  | 'HETZNER_API_BASE'
  | 'HETZNER_API_TOKEN'
  | 'HQ_MCP_TELEGRAM_API_BASE'
  | 'HQ_MCP_CUSTOMER_BOT_TOKEN'
  | 'HQ_MCP_SMTP_URL'
  | 'HQ_MCP_SMTP_FROM',
  string
>;

export interface Sandbox {
  env: SandboxEnv & Record<string, string>;
  cases: Record<SeededCaseName, SeededCase>;
  shm: ShmState;
  panel: PanelState;
  hetzner: HetznerState;
  telegram: TelegramState;
  smtp: SmtpState;
  close(): Promise<void>;
}

/** Serves a simulated SHM, panel, Hetzner Cloud, Telegram and mail server for one generated business, on loopback. */
export async function startSandbox(options: SandboxOptions = {}): Promise<Sandbox> {
  const { clients = 200, seed = 1, latencyMs, shmVersion, adminSecondFactor, maxPageSize } = options;
  if (!Number.isInteger(clients) || clients < 0 || clients > MAX_SANDBOX_CLIENTS) {
    throw new RangeError(`clients=${clients} is not an integer from 0 to ${MAX_SANDBOX_CLIENTS}`);
  }

  const clock = options.clock ?? new SandboxClock();
  const now = new Date(clock.startedAt);
  const shm = new ShmState({ clock, version: shmVersion, adminSecondFactor, maxPageSize });
  const panel = new PanelState({ clock, maxPageSize });
  const cases = generateBusiness(shm, panel, { clients, seed, now });
  const hetzner = new HetznerState({ nodes: panel.fleet.nodes, clock, maxPageSize });
  linkNodesToServers(panel, hetzner);
  const telegram = new TelegramState(clock, createCustomerChatLookup(shm));
  const smtp = new SmtpState();
  const [shmServer, panelServer, hetznerServer, telegramServer, smtpServer] = await Promise.all([
    serveOnLoopback(createShmApp(shm), latencyMs),
    serveOnLoopback(createPanelApp(panel), latencyMs),
    serveOnLoopback(createHetznerApp(hetzner), latencyMs),
    serveOnLoopback(createTelegramApp(telegram), latencyMs),
    serveSmtp(smtp),
  ]);

  return {
    env: {
      SHM_BASE_URL: `${shmServer.origin}${SHM_API_PATH}`,
      SHM_ADMIN_AUTH: `${ADMIN.login}:${ADMIN.password}`,
      REMNA_BASE_URL: panelServer.origin,
      REMNA_API_TOKEN: panel.token,
      HETZNER_API_BASE: `${hetznerServer.origin}${HETZNER_API_PATH}`,
      HETZNER_API_TOKEN: hetzner.token,
      HQ_MCP_TELEGRAM_API_BASE: telegramServer.origin,
      HQ_MCP_CUSTOMER_BOT_TOKEN: telegram.customerBot.token,
      HQ_MCP_SMTP_URL: smtpServer.url,
      HQ_MCP_SMTP_FROM: 'support@vpn.example',
    },
    cases,
    shm,
    panel,
    hetzner,
    telegram,
    smtp,
    async close(): Promise<void> {
      shm.close();
      await Promise.all(
        [shmServer, panelServer, hetznerServer, telegramServer, smtpServer].map((server) => server.close()),
      );
    },
  };
}

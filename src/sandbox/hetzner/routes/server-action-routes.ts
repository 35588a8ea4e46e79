import * as z from 'zod';
import { HetznerError, createInvalidFieldError } from '../hetzner-error.js';
import type { HetznerState } from '../hetzner-state.js';
import type { HetznerRouter } from '../http/hetzner-router.js';
import { idOrName, requireCompatibleImage, labels, requireReference } from '../http/request-fields.js';
import type { ActionResource } from '../project/action-queue.js';
import { SERVER_TYPES } from '../project/catalogue.js';
import type { Server } from '../project/records.js';

interface PreparedAction {
  effect?: () => void;
  undo?: () => void;
  /** Response fields in addition to `action`. */
  responseFields?: object;
}

type ServerAction = (server: Server, state: HetznerState, body: unknown) => PreparedAction;

const rebuildBody = z.object({ image: idOrName });
const changeTypeBody = z.object({ server_type: idOrName, upgrade_disk: z.boolean() });
const rescueBody = z.object({
  type: z.literal('linux64').optional(),
  ssh_keys: z.array(z.int()).default([]),
});
const protectionBody = z.object({ delete: z.boolean().optional(), rebuild: z.boolean().optional() });
const createImageBody = z.object({
  type: z.enum(['snapshot', 'backup']).default('snapshot'),
  description: z.string().default(''),
  labels: labels.default({}),
});

const preparePowerOn: ServerAction = (server, state) => {
  // A server needs a network interface to start, and the sandbox has no private networks.
  if (!state.hasPrimaryIp(server)) throw createInvalidFieldError('id', 'server has no network interface');
  return { effect: () => state.startServer(server) };
};

const prepareRebuild: ServerAction = (server, state, body) => {
  const image = requireCompatibleImage(state, server.server_type, rebuildBody.parse(body).image);
  if (server.protection.rebuild) throw new HetznerError('protected');
  if (image.disk_size > server.primary_disk_size)
    throw createInvalidFieldError('image', 'image is larger than the disk');
  return {
    responseFields: { root_password: state.issuePassword() },
    effect: () => state.startServer(Object.assign(server, { image })),
  };
};

/** Hetzner starts the server again once its disk is copied. */
const changeType: ServerAction = (server, state, body) => {
  const request = changeTypeBody.parse(body);
  const type = requireReference(SERVER_TYPES, 'server_type', request.server_type);
  if (server.status !== 'off') throw new HetznerError('server_not_stopped');
  if (type.architecture !== server.server_type.architecture || type.disk < server.primary_disk_size) {
    throw new HetznerError('invalid_server_type');
  }
  const primary_disk_size = request.upgrade_disk ? type.disk : server.primary_disk_size;
  return { effect: () => state.startServer(Object.assign(server, { server_type: type, primary_disk_size })) };
};

const createImage: ServerAction = (server, state, body) => {
  const request = createImageBody.parse(body);
  if (request.type === 'backup' && !server.backup_window)
    throw createInvalidFieldError('type', 'backups are disabled');
  const image = state.addServerImage(server, { ...request, status: 'creating' });
  const { image_size } = image;
  image.image_size = null;
  return {
    responseFields: { image },
    effect: () => Object.assign(image, { status: 'available', image_size }),
    undo: () => state.images.removeRows(image),
  };
};

const disableBackup: ServerAction = (server, state) => ({
  effect: () => {
    server.backup_window = null;
    state.removeServerBackups(server);
  },
});

const enableRescue: ServerAction = (server, state, body) => {
  for (const key of rescueBody.parse(body).ssh_keys) requireReference(state.sshKeys.rows, 'ssh_keys', key);
  return {
    responseFields: { root_password: state.issuePassword() },
    effect: () => (server.rescue_enabled = true),
  };
};

/** The API document requires a running server, and names no error code for it. */
const resetPassword: ServerAction = (server, state) => {
  if (server.status !== 'running') throw createInvalidFieldError('id', 'server must be running');
  return { responseFields: { root_password: state.issuePassword() } };
};

const requestConsole: ServerAction = (server, state) => ({
  responseFields: {
    wss_url: `wss://console.example.net/?server_id=${server.id}&token=${state.issuePassword()}`,
    password: state.issuePassword(),
  },
});

const changeProtection: ServerAction = (server, _state, body) => {
  const changed = { ...server.protection, ...protectionBody.parse(body) };
  if (changed.delete !== changed.rebuild)
    throw createInvalidFieldError('rebuild', 'delete and rebuild must be equal');
  return { effect: () => (server.protection = changed) };
};

const SERVER_ACTIONS: Record<string, [command: string, prepare: ServerAction]> = {
  poweron: ['start_server', preparePowerOn],
  poweroff: ['stop_server', (server, state) => ({ effect: () => state.stopServer(server) })],
  // A reboot is a request to the operating system, so it has no effect on a stopped server.
  reboot: ['reboot_server', () => ({})],
  reset: ['reset_server', preparePowerOn],
  shutdown: ['shutdown_server', (server, state) => ({ effect: () => state.requestShutdown(server) })],
  rebuild: ['rebuild_server', prepareRebuild],
  change_type: ['change_server_type', changeType],
  create_image: ['create_image', createImage],
  enable_backup: ['enable_backup', (server) => ({ effect: () => (server.backup_window = '22-02') })],
  disable_backup: ['disable_backup', disableBackup],
  enable_rescue: ['enable_rescue', enableRescue],
  disable_rescue: ['disable_rescue', (server) => ({ effect: () => (server.rescue_enabled = false) })],
  reset_password: ['reset_password', resetPassword],
  request_console: ['request_console', requestConsole],
  change_protection: ['change_protection', changeProtection],
};

export function registerServerActionRoutes(router: HetznerRouter, state: HetznerState): void {
  for (const [name, [command, prepare]] of Object.entries(SERVER_ACTIONS)) {
    router.registerRoute('post', `/servers/:id/actions/${name}`, ({ params, body }) => {
      const server = state.servers.requireRow(params.id);
      const resource: ActionResource = { id: server.id, type: 'server' };
      state.actions.requireUnlocked(resource);
      const { effect, undo, responseFields } = prepare(server, state, body);
      return { ...responseFields, action: state.actions.startAction(command, [resource], effect, undo) };
    });
  }
}

import type { SubjectEffects } from '../../../plan/policy/build-effects.js';
import * as cost from '../pricing/operation-costs.js';
import type { WriteContext } from '../state/change.js';
import { getField, parseReference } from '../state/resource-state.js';
import {
  CHANGE_PROTECTION,
  CHANGE_REVERSE_DNS,
  type ClassificationTable,
  type EffectRule,
  hasBodyField,
  type InspectionContext,
  ROUTINE,
  UPDATE,
} from './classification.js';
import { inspectLabelChange, inspectNewServerLabels } from './label-effects.js';

/** No user count proves a running server idle: it may not be a node, and a node's users reconnect. */
function isPossiblyRunning({ state }: WriteContext): boolean {
  return state.status !== 'off';
}

const STOPS: EffectRule = {
  infrastructureDisrupted: 'A running server goes offline.',
  when: isPossiblyRunning,
};
const CUTS_POWER: EffectRule = {
  irreversible: 'Cutting the power of a running server can damage its disk.',
  when: isPossiblyRunning,
};
const JOINS_NETWORK: EffectRule = {
  safeguardRemoved: 'The server joins a private network, whose traffic no firewall filters.',
  trafficRedirected: "The network's routes apply to the server, and can lead to it.",
};
const STILL_BILLED = 'A server that is off is still billed.';

/** Snapshots and backups have no name, so only an id can refer to one. */
async function inspectSourceImage({ body, repositories }: InspectionContext): Promise<SubjectEffects[]> {
  const reference = parseReference(body.image);
  const image = 'id' in reference ? await repositories.images.getImage(reference.id) : undefined;
  if (!image || ['system', 'app'].includes(image.type)) return [];
  return [
    {
      subject: { system: 'hetzner', type: 'image', id: image.id, name: image.description },
      descriptions: [
        { safeguardRemoved: "The new server runs a copy of another server's disk, with its credentials." },
      ],
    },
  ];
}

async function inspectReleasedAddresses({
  state,
  repositories,
}: InspectionContext): Promise<SubjectEffects[]> {
  return (await repositories.primaryIps.listAll())
    .filter(({ assignee_id, auto_delete }) => auto_delete && assignee_id === state.id)
    .map(({ id, name, ip }) => ({
      subject: { system: 'hetzner', type: 'primary_ip', id, name },
      descriptions: [
        { irreversible: `It releases primary IP ${ip} permanently, because it has auto_delete=true.` },
      ],
    }));
}

/**
 * A change that persists across a restart is classified when it is made, whatever the power state, so that
 * powering on never has to be.
 */
export const SERVER_CLASSIFICATIONS: ClassificationTable = {
  create_server: {
    rules: [
      {
        trafficRedirected: 'An existing primary IP in public_net leads to the new server.',
        when: ({ body }) => Boolean(getField(body.public_net, 'ipv4') ?? getField(body.public_net, 'ipv6')),
      },
      {
        safeguardRemoved: 'The new server can read and overwrite the data of existing volumes.',
        when: hasBodyField('volumes'),
      },
      { ...JOINS_NETWORK, when: hasBodyField('networks') },
    ],
    inspect: async (context) =>
      (await Promise.all([inspectNewServerLabels(context), inspectSourceImage(context)])).flat(),
    addedCost: cost.estimateNewServer,
    sendsSecret: true,
    returnsSecret: true,
  },
  update_server: { ...UPDATE, inspect: inspectLabelChange },
  delete_server: {
    rules: [{ irreversible: 'It deletes the server, its disk and its backups.' }, STOPS],
    inspect: inspectReleasedAddresses,
    savedCost: cost.estimateServer,
    note: 'Its volumes, its floating IPs and primary IPs without auto_delete remain, and are still billed.',
  },
  server_add_to_placement_group_action: ROUTINE,
  server_remove_from_placement_group_action: {
    rules: [{ safeguardRemoved: 'The server may then share a physical host with the rest of its group.' }],
  },
  server_attach_iso_action: {
    rules: [
      {
        infrastructureDisrupted: 'The next boot starts the ISO, not the installed system.',
        codeChanged: "The ISO's system has full access to the disk.",
      },
    ],
  },
  server_detach_iso_action: {
    rules: [{ infrastructureDisrupted: 'A running server may be using the ISO.', when: isPossiblyRunning }],
  },
  server_attach_to_network_action: { rules: [JOINS_NETWORK] },
  server_detach_from_network_action: {
    rules: [{ infrastructureDisrupted: "The server's traffic over that private network stops." }],
  },
  server_change_alias_ips_action: {
    rules: [
      { trafficRedirected: 'alias_ips replaces all alias IPs that lead to the server in that network.' },
    ],
  },
  server_change_dns_ptr_action: CHANGE_REVERSE_DNS,
  server_change_protection_action: CHANGE_PROTECTION,
  server_change_type_action: {
    rules: [
      {
        irreversible:
          'upgrade_disk=true grows the disk permanently, so no type with a smaller disk fits again.',
        when: ({ body }) => body.upgrade_disk === true,
      },
    ],
    addedCost: cost.estimateServerTypeChange,
    note: 'Hetzner starts the server afterwards.',
  },
  server_create_image_action: {
    rules: [
      {
        irreversible: 'A new backup deletes the oldest one if every slot is full.',
        when: ({ body }) => body.type === 'backup',
      },
    ],
    addedCost: cost.estimateNewImage,
    note: ({ body }) =>
      body.type !== 'backup' && 'The price counts a full disk; a snapshot is billed by its real size.',
  },
  server_enable_backup_action: { ...ROUTINE, addedCost: cost.estimateBackups },
  server_disable_backup_action: {
    rules: [
      { irreversible: 'It erases every backup of the server.', safeguardRemoved: 'Daily backups stop.' },
    ],
    savedCost: cost.estimateBackups,
  },
  server_enable_rescue_action: {
    rules: [
      {
        infrastructureDisrupted: 'The next boot starts the rescue system, not the installed one.',
        safeguardRemoved: 'The rescue credentials give root access to the disk.',
      },
    ],
    returnsSecret: true,
  },
  server_disable_rescue_action: ROUTINE,
  server_poweron_action: ROUTINE,
  server_poweroff_action: { rules: [CUTS_POWER, STOPS], note: STILL_BILLED },
  server_reset_action: { rules: [CUTS_POWER, STOPS] },
  server_shutdown_action: { rules: [STOPS], note: STILL_BILLED },
  server_reboot_action: {
    rules: [
      { infrastructureDisrupted: 'A running server is offline while it restarts.', when: isPossiblyRunning },
    ],
  },
  server_rebuild_action: {
    rules: [
      { irreversible: "It erases the server's disk." },
      STOPS,
      { codeChanged: 'The server runs user_data as root.', when: hasBodyField('user_data_sha256') },
    ],
    sendsSecret: true,
    returnsSecret: true,
  },
  server_request_console_action: {
    rules: [{ safeguardRemoved: 'It issues credentials for a console, which no firewall filters.' }],
    returnsSecret: true,
    note: 'The console address is valid only briefly, so collect it at once.',
  },
  server_reset_password_action: {
    rules: [{ irreversible: 'It replaces the root password.' }],
    returnsSecret: true,
  },

  create_ssh_key: ROUTINE,
  update_ssh_key: UPDATE,
  delete_ssh_key: {
    rules: [{ irreversible: 'It deletes the key from the project.' }],
    note: 'Servers that have the key still accept it.',
  },
  create_placement_group: ROUTINE,
  update_placement_group: UPDATE,
  delete_placement_group: { rules: [{ irreversible: 'It deletes the placement group.' }] },
};

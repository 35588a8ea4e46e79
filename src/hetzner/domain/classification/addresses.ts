import * as cost from '../pricing/operation-costs.js';
import {
  CHANGE_PROTECTION,
  CHANGE_REVERSE_DNS,
  type ClassificationTable,
  type EffectRule,
  hasBodyField,
  ROUTINE,
  UPDATE,
} from './classification.js';

const RELEASES: EffectRule = { irreversible: 'It releases the address permanently.' };
/** DNS records and hosts can still point at an address that is unassigned. */
const ASSIGNS: EffectRule = { trafficRedirected: 'Traffic to the address goes to the server named.' };
const UNASSIGNS: EffectRule = {
  infrastructureDisrupted: 'The address stops reaching the server that has it now.',
};
const LEAVES_SERVER: EffectRule = { ...UNASSIGNS, when: ({ state }) => Boolean(state.server) };

export const ADDRESS_CLASSIFICATIONS: ClassificationTable = {
  create_primary_ip: {
    rules: [
      {
        safeguardRemoved: 'With assignee_id, the server becomes reachable over an IP version that it lacked.',
        when: hasBodyField('assignee_id'),
      },
    ],
    addedCost: cost.estimatePrimaryIp,
  },
  update_primary_ip: {
    ...UPDATE,
    rules: [
      {
        safeguardRemoved: 'auto_delete=true releases the address when its server is deleted.',
        when: ({ state, body }) => body.auto_delete === true && !state.auto_delete,
      },
    ],
  },
  delete_primary_ip: { rules: [RELEASES], savedCost: cost.estimatePrimaryIp },
  primary_ip_assign_action: { rules: [ASSIGNS] },
  primary_ip_unassign_action: { rules: [UNASSIGNS] },
  primary_ip_change_dns_ptr_action: CHANGE_REVERSE_DNS,
  primary_ip_change_protection_action: CHANGE_PROTECTION,

  // Nothing points at a new address, and `server` must be configured before it answers there.
  create_floating_ip: { ...ROUTINE, addedCost: cost.estimateFloatingIp },
  update_floating_ip: UPDATE,
  delete_floating_ip: { rules: [RELEASES], savedCost: cost.estimateFloatingIp },
  floating_ip_assign_action: { rules: [ASSIGNS, LEAVES_SERVER] },
  floating_ip_unassign_action: { rules: [UNASSIGNS] },
  floating_ip_change_dns_ptr_action: CHANGE_REVERSE_DNS,
  floating_ip_change_protection_action: CHANGE_PROTECTION,
};

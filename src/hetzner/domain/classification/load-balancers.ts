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

const ADDS_TARGET: EffectRule = { trafficRedirected: 'The load balancer sends traffic to new targets.' };
const JOINS_NETWORK: EffectRule = {
  safeguardRemoved: 'The load balancer can forward into a private network, which no firewall filters.',
};
const STOPS: EffectRule = { infrastructureDisrupted: 'Traffic through the load balancer can stop.' };

export const LOAD_BALANCER_CLASSIFICATIONS: ClassificationTable = {
  create_load_balancer: {
    rules: [
      { ...ADDS_TARGET, when: hasBodyField('targets') },
      { ...JOINS_NETWORK, when: hasBodyField('network') },
    ],
    addedCost: cost.estimateLoadBalancer,
  },
  update_load_balancer: UPDATE,
  delete_load_balancer: {
    rules: [{ irreversible: 'It deletes the load balancer and releases its addresses.' }, STOPS],
    savedCost: cost.estimateLoadBalancer,
  },
  load_balancer_add_service_action: {
    rules: [{ trafficRedirected: 'The load balancer forwards another port to its targets.' }],
  },
  load_balancer_update_service_action: {
    rules: [STOPS, { trafficRedirected: "It changes how or where the service's traffic is forwarded." }],
  },
  load_balancer_delete_service_action: { rules: [{ irreversible: 'It deletes the service.' }, STOPS] },
  load_balancer_add_target_action: { rules: [ADDS_TARGET] },
  load_balancer_remove_target_action: {
    rules: [{ infrastructureDisrupted: 'The target gets no more traffic from the load balancer.' }],
  },
  load_balancer_attach_to_network_action: { rules: [JOINS_NETWORK] },
  load_balancer_detach_from_network_action: { rules: [STOPS] },
  load_balancer_change_algorithm_action: ROUTINE,
  load_balancer_change_dns_ptr_action: CHANGE_REVERSE_DNS,
  load_balancer_change_protection_action: CHANGE_PROTECTION,
  load_balancer_change_type_action: {
    rules: [{ infrastructureDisrupted: 'A smaller type accepts fewer connections.' }],
    addedCost: cost.estimateLoadBalancerTypeChange,
  },
  load_balancer_enable_public_interface_action: {
    rules: [{ safeguardRemoved: "The load balancer's services become reachable from the internet." }],
  },
  load_balancer_disable_public_interface_action: {
    rules: [{ infrastructureDisrupted: 'The load balancer takes no more public traffic.' }],
  },

  create_certificate: { ...ROUTINE, sendsSecret: true },
  update_certificate: UPDATE,
  delete_certificate: { rules: [{ irreversible: 'It deletes the certificate and its key.' }] },
  certificate_retry_action: ROUTINE,
};

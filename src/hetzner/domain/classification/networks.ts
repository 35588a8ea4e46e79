import { CHANGE_PROTECTION, type ClassificationTable, ROUTINE, UPDATE } from './classification.js';

export const NETWORK_CLASSIFICATIONS: ClassificationTable = {
  // Its routes and subnets affect nothing until a resource is attached, which is classified.
  create_network: ROUTINE,
  update_network: {
    ...UPDATE,
    rules: [
      {
        trafficRedirected: "expose_routes_to_vswitch changes the routes of the vSwitch's servers.",
        when: ({ state, body: { expose_routes_to_vswitch: isExposed } }) =>
          isExposed !== undefined && isExposed !== state.expose_routes_to_vswitch,
      },
    ],
  },
  delete_network: {
    rules: [
      {
        irreversible: 'It deletes the network.',
        infrastructureDisrupted: 'Every resource in the network is detached.',
      },
    ],
  },
  network_add_route_action: {
    rules: [{ trafficRedirected: "The network's traffic to destination goes through gateway." }],
  },
  network_delete_route_action: {
    rules: [{ infrastructureDisrupted: 'It deletes the route, which stops the traffic that uses it.' }],
  },
  network_add_subnet_action: {
    rules: [
      {
        safeguardRemoved: 'A vswitch subnet opens the network to servers outside the project.',
        when: ({ body }) => body.type === 'vswitch',
      },
    ],
  },
  network_delete_subnet_action: { rules: [{ irreversible: 'It deletes the subnet.' }] },
  network_change_ip_range_action: {
    rules: [{ irreversible: 'The range grows, and can never shrink again.' }],
  },
  network_change_protection_action: CHANGE_PROTECTION,
};

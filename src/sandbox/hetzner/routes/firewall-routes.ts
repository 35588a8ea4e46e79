import { isEqual, remove } from 'es-toolkit';
import * as z from 'zod';
import { createInvalidFieldError, HetznerError } from '../hetzner-error.js';
import type { HetznerState } from '../hetzner-state.js';
import type { HetznerRouter } from '../http/hetzner-router.js';
import { labels } from '../http/request-fields.js';
import type { Action, ActionResource } from '../project/action-queue.js';
import { renderFirewall, isFirewallApplied } from '../project/firewalls.js';
import { parseSelector } from '../project/label-selector.js';
import type { Firewall, FirewallTarget, Server } from '../project/records.js';

const MAX_FIREWALLS_PER_SERVER = 5;

const ranges = z.array(z.union([z.cidrv4(), z.cidrv6()])).default([]);
const rule = z
  .object({
    direction: z.enum(['in', 'out']),
    protocol: z.enum(['tcp', 'udp', 'icmp', 'esp', 'gre']),
    port: z
      .string()
      .regex(/^(any|\d+(-\d+)?)$/)
      .nullable()
      .default(null),
    source_ips: ranges,
    destination_ips: ranges,
    description: z.string().nullable().default(null),
  })
  .refine(({ protocol, port }) => (port !== null) === ['tcp', 'udp'].includes(protocol), {
    path: ['port'],
    message: 'a port goes with tcp and udp, and with nothing else',
  });
const targets = z.array(
  z.discriminatedUnion('type', [
    z.object({ type: z.literal('server'), server: z.object({ id: z.int() }) }),
    z.object({ type: z.literal('label_selector'), label_selector: z.object({ selector: z.string() }) }),
  ]),
);
const newFirewall = z.object({
  name: z.string().min(1),
  labels: labels.default({}),
  rules: z.array(rule).default([]),
  apply_to: targets.default([]),
});

export function registerFirewallRoutes(router: HetznerRouter, state: HetznerState): void {
  const renderWithServers = (firewall: Firewall): object => renderFirewall(firewall, state.servers.rows);
  const startApplyAction = (firewall: Firewall, target: FirewallTarget): Action =>
    state.actions.startAction('apply_firewall', listActionResources(firewall, target), () => {
      if (!isApplied(firewall, target)) firewall.applied_to.push(target);
    });

  router.registerCollection('firewall', state.firewalls.rows, { view: renderWithServers });

  router.registerRoute('post', '/firewalls', ({ body }) => {
    const { name, apply_to, ...fields } = newFirewall.parse(body);
    state.firewalls.requireUniqueName(name);
    for (const target of apply_to) requireTarget(state, target);
    const firewall = state.addFirewall(name, fields);
    const actions = [
      state.actions.startAction('set_firewall_rules', listActionResources(firewall)),
      ...apply_to.map((target) => startApplyAction(firewall, target)),
    ];
    return { firewall: renderWithServers(firewall), actions };
  });

  router.registerRoute('delete', '/firewalls/:id', ({ params }) => {
    const firewall = state.firewalls.requireRow(params.id);
    if (firewall.applied_to.length > 0) throw new HetznerError('resource_in_use');
    state.firewalls.removeRows(firewall);
  });

  router.registerRoute('post', '/firewalls/:id/actions/set_rules', ({ params, body }) => {
    const firewall = state.firewalls.requireRow(params.id);
    const { rules } = z.object({ rules: z.array(rule) }).parse(body);
    const actions = [
      state.actions.startAction(
        'set_firewall_rules',
        listActionResources(firewall),
        () => (firewall.rules = rules),
      ),
      ...firewall.applied_to.map((target) =>
        state.actions.startAction('apply_firewall', listActionResources(firewall, target)),
      ),
    ];
    return { actions };
  });

  router.registerRoute('post', '/firewalls/:id/actions/apply_to_resources', ({ params, body }) => {
    const firewall = state.firewalls.requireRow(params.id);
    const { apply_to } = z.object({ apply_to: targets }).parse(body);
    for (const target of apply_to) {
      requireTarget(state, target);
      if (isApplied(firewall, target)) throw new HetznerError('firewall_already_applied');
      if (target.type === 'server')
        assertServerAcceptsFirewall(state, state.servers.requireRow(target.server.id));
    }
    return { actions: apply_to.map((target) => startApplyAction(firewall, target)) };
  });

  router.registerRoute('post', '/firewalls/:id/actions/remove_from_resources', ({ params, body }) => {
    const firewall = state.firewalls.requireRow(params.id);
    const { remove_from } = z.object({ remove_from: targets }).parse(body);
    for (const target of remove_from) requireRemovable(state, firewall, target);
    const actions = remove_from.map((target) =>
      state.actions.startAction('remove_firewall', listActionResources(firewall, target), () =>
        remove(firewall.applied_to, (applied) => isEqual(applied, target)),
      ),
    );
    return { actions };
  });
}

function listActionResources(firewall: Firewall, target?: FirewallTarget): ActionResource[] {
  const firewallResource: ActionResource = { id: firewall.id, type: 'firewall' };
  return target?.type === 'server'
    ? [firewallResource, { id: target.server.id, type: 'server' }]
    : [firewallResource];
}

function isApplied(firewall: Firewall, target: FirewallTarget): boolean {
  return firewall.applied_to.some((applied) => isEqual(applied, target));
}

function requireTarget(state: HetznerState, target: FirewallTarget): void {
  if (target.type === 'label_selector') parseSelector(target.label_selector.selector);
  else if (!state.servers.rows.some(({ id }) => id === target.server.id)) {
    throw new HetznerError('firewall_resource_not_found');
  }
}

/** The API document names no error code for the limit of firewalls. */
function assertServerAcceptsFirewall(state: HetznerState, server: Server): void {
  if (!state.hasPrimaryIp(server)) throw new HetznerError('private_net_only_server');
  if (
    state.firewalls.rows.filter((firewall) => isFirewallApplied(firewall, server)).length >=
    MAX_FIREWALLS_PER_SERVER
  )
    throw createInvalidFieldError(
      'apply_to',
      `a server can have at most ${MAX_FIREWALLS_PER_SERVER} firewalls`,
    );
}

function requireRemovable(state: HetznerState, firewall: Firewall, target: FirewallTarget): void {
  if (isApplied(firewall, target)) return;
  requireTarget(state, target);
  const isSelected =
    target.type === 'server' && isFirewallApplied(firewall, state.servers.requireRow(target.server.id));
  throw new HetznerError(isSelected ? 'firewall_managed_by_label_selector' : 'firewall_resource_not_found');
}

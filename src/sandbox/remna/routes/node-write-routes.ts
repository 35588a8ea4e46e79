import { pull } from 'es-toolkit';
import type { Request } from 'express';
import * as z from 'zod';
import type { PanelNode } from '../fleet/fleet-records.js';
import type { Fleet } from '../fleet/fleet.js';
import { startNode, stopNode } from '../fleet/node-commands.js';
import { renderNode } from '../fleet/node-view.js';
import type { PanelRouter } from '../http/panel-router.js';
import { parseUuidParam } from '../http/request-fields.js';
import { throwPanelError } from '../panel-error.js';
import type { PanelState } from '../panel-state.js';

const newNode = z.object({
  name: z.string().min(3).max(30),
  address: z.string().min(2).trim(),
  configProfile: z.object({ activeConfigProfileUuid: z.uuid(), activeInbounds: z.array(z.uuid()) }),
  countryCode: z.string().max(2).toUpperCase().optional(),
  tags: z.array(z.string()).optional(),
  note: z.string().max(255).optional(),
  integrationUuids: z.array(z.uuid()).optional(),
  activePluginUuid: z.uuid().nullish(),
});
const nodeUpdate = newNode.partial().extend({ uuid: z.uuid(), note: z.string().max(255).nullish() });
const restartBody = z.object({ forceRestart: z.boolean() });

const multiplier = z
  .number()
  .min(0)
  .max(100)
  .transform((value) => Number(value.toFixed(1)));
const storedSettings = z
  .object({
    port: z.int().min(1).max(65_535),
    proxyUrl: z.string().nullable(),
    isTrafficTrackingActive: z.boolean(),
    trafficLimitBytes: z.number().min(0),
    notifyPercent: z.int().min(0).max(100),
    trafficResetDay: z.int().min(1).max(31),
    consumptionMultiplier: multiplier,
    nodeConsumptionMultiplier: multiplier,
  })
  .partial();

export function registerNodeWriteRoutes(router: PanelRouter, state: PanelState): void {
  const { fleet, clock } = state;
  const renderCurrentNode = (node: PanelNode): object => renderNode(node, fleet, clock.now());
  const requireRequestedNode = (request: Request): PanelNode => fleet.requireNode(parseUuidParam(request));
  const registerAction = (
    name: string,
    status: number,
    performAction: (node: PanelNode, body: unknown) => void,
  ): void =>
    router.registerRoute(
      { method: 'post', path: `/nodes/:uuid/actions/${name}`, scope: `nodes:${name}`, status },
      (request) => {
        const node = requireRequestedNode(request);
        performAction(node, request.body);
        return status === 200 ? renderCurrentNode(node) : undefined;
      },
    );

  router.registerRoute({ method: 'post', path: '/nodes', scope: 'nodes:create', status: 201 }, (request) => {
    const body = newNode.parse(request.body);
    const settings = { port: null, ...storedSettings.parse(request.body) };
    rejectDuplicates(fleet.nodes, body);
    // The node is stored before its inbounds are validated, so a rejected request can still create it.
    const node = fleet.addNode({
      name: body.name,
      address: body.address,
      countryCode: 'XX',
      condition: 'disconnected',
      profileUuid: body.configProfile.activeConfigProfileUuid,
      inboundUuids: [],
      tags: [],
      note: null,
      usersOnline: 0,
      trafficUsedBytes: 0,
      lastStatusChange: clock.now(),
      createdAt: clock.now(),
    });
    saveNode(fleet, node, { ...body, uuid: node.uuid }, settings);
    startNode(node);
    state.onNodeConnectionAttempt?.(node);
    return renderCurrentNode(node);
  });

  router.registerRoute({ method: 'patch', path: '/nodes', scope: 'nodes:update' }, (request) => {
    const body = nodeUpdate.parse(request.body);
    const node = fleet.requireNode(body.uuid);
    rejectDuplicates(
      fleet.nodes.filter((other) => other !== node),
      body,
    );
    saveNode(fleet, node, body, storedSettings.parse(request.body));
    if (node.condition !== 'disabled') startNode(node, body.integrationUuids !== undefined);
    if (body.address) state.onNodeConnectionAttempt?.(node);
    return renderCurrentNode(node);
  });

  router.registerRoute(
    { method: 'delete', path: '/nodes/:uuid', scope: 'nodes:delete', status: 204 },
    (request) => {
      const node = requireRequestedNode(request);
      pull(fleet.nodes, [node]);
      for (const host of fleet.hosts) pull(host.nodeUuids, [node.uuid]);
    },
  );

  registerAction('enable', 200, (node) => {
    startNode(node);
    state.onNodeConnectionAttempt?.(node);
  });
  registerAction('disable', 200, stopNode);
  registerAction('restart', 202, (node, body) => {
    const { forceRestart } = restartBody.parse(body);
    if (node.condition === 'disabled') throwPanelError('nodeIsDisabled');
    startNode(node, forceRestart);
  });
  registerAction('reset-traffic', 204, (node) => {
    node.trafficUsedBytes = 0;
  });
}

function rejectDuplicates(others: PanelNode[], { name, address }: { name?: string; address?: string }): void {
  if (others.some((other) => other.name === name)) throwPanelError('nodeNameTaken');
  if (others.some((other) => other.address === address)) throwPanelError('nodeAddressTaken');
}

function saveNode(fleet: Fleet, node: PanelNode, body: z.infer<typeof nodeUpdate>, settings: object): void {
  const { configProfile, activePluginUuid, ...columns } = body;
  if (configProfile) {
    fleet.requireInbounds(configProfile.activeConfigProfileUuid, configProfile.activeInbounds);
    node.profileUuid = configProfile.activeConfigProfileUuid;
    node.inboundUuids = configProfile.activeInbounds;
  }
  if (activePluginUuid !== undefined) node.pluginUuid = activePluginUuid ?? undefined;
  Object.assign(node, columns, { settings: { ...node.settings, ...settings } });
}

import { Injectable } from '@nestjs/common';
import { difference, isNil, omit, omitBy } from 'es-toolkit';
import { ToolError } from '../../../toolkit/index.js';
import { ConfigProfileRepository } from '../../api/config-profile.repository.js';
import { NodeIntegrationRepository } from '../../api/node-integration.repository.js';
import type { NodeEdit, NodeRecord } from '../../api/node.schema.js';
import { compactMessages, diffFields, NODES_LOCK } from '../edits/field-edit.js';
import {
  assertHasInbounds,
  createBaseDraft,
  describeRestart,
  hasInbounds,
  type NodeDraft,
} from './node-action-drafts.js';
import { classifyNodeEdit, declareNodeEffects } from './node-effects.js';
import { getNodeSettings, isNodeLive } from './node-rules.js';

/** Drafts a new node, or new settings for one. */
@Injectable()
export class NodeSettingsService {
  constructor(
    private readonly profiles: ConfigProfileRepository,
    private readonly integrations: NodeIntegrationRepository,
  ) {}

  /** `model` supplies the plugin, and the settings that `requested` lacks. */
  async draftCreation(requested: NodeEdit, nodes: NodeRecord[], model?: NodeRecord): Promise<NodeDraft> {
    const inherited = model && omit(getNodeSettings(model), ['note']);
    const to: NodeEdit = { countryCode: 'XX', ...omitBy({ ...inherited, ...requested }, isNil) };
    const pluginUuid = model?.activePluginUuid ?? undefined;
    if (model && !requested.configProfile) assertHasInbounds(model);
    const { name = '' } = to;
    await this.validateSettings(to, nodes);
    return {
      target: { system: 'remna', id: to.name },
      locks: [NODES_LOCK],
      before: { exists: false },
      after: { exists: true, ...to, pluginUuid },
      sideEffects: [
        "The node starts enabled: the panel connects to that address and sends it the profile's config and users.",
        "It stays offline until the node software and the panel's certificate are installed there by hand. No host is created.",
      ],
      undo: { possible: true, note: 'Undoing only disables the node. action=delete deletes it.' },
      // The panel assigns the uuid. The address is always new, since a duplicate is refused.
      ...declareNodeEffects(
        { uuid: name, name },
        {
          trafficRedirected:
            "The panel sends the profile's private keys and its users' credentials to a new address.",
        },
      ),
      change: { action: 'create', to, pluginUuid },
    };
  }

  /** Only what differs is sent: integrations force a restart even when they are unchanged. */
  async draftUpdate(node: NodeRecord, requested: NodeEdit, nodes: NodeRecord[]): Promise<NodeDraft> {
    const { from, to } = diffFields(getNodeSettings(node), requested);
    await this.validateSettings(to, nodes);
    const restorable = omitBy(from, (_, name) => !isSettable(from, name));
    const irreversibleFields = difference(Object.keys(from), Object.keys(restorable));
    return {
      ...createBaseDraft(node),
      after: to,
      sideEffects: describeSideEffects(node, to),
      undo: {
        possible: Object.keys(restorable).length > 0,
        note:
          irreversibleFields.length > 0
            ? `The panel cannot unset ${irreversibleFields.join(', ')} again. Undoing restores any other changed settings.`
            : 'Undoing restores the old settings, which sends an enabled node a start request.',
      },
      ...declareNodeEffects(
        node,
        ...classifyNodeEdit(node, to),
        isDisabledByUpdate(node, to)
          ? { infrastructureDisrupted: 'The panel stops and disables a node without inbounds on any update.' }
          : {},
      ),
      change: { action: 'update', uuid: node.uuid, from: restorable, to },
    };
  }

  /** The panel stores a new node before it checks the inbounds, so they are checked here. */
  private async validateSettings(to: NodeEdit, nodes: NodeRecord[]): Promise<void> {
    const duplicate = nodes.find(({ name, address }) => name === to.name || address === to.address);
    if (duplicate)
      throw new ToolError(
        'precondition_failed',
        `Node ${duplicate.uuid} already has ${duplicate.name === to.name ? `name=${JSON.stringify(to.name)}` : `address=${JSON.stringify(to.address)}`}`,
      );

    const { configProfile, integrationUuids } = to;
    const [profiles, integrations] = await Promise.all([
      configProfile ? this.profiles.listProfiles() : [],
      integrationUuids ? this.integrations.listIntegrations() : [],
    ]);
    requireUuids(integrations, integrationUuids ?? [], 'integration');
    if (!configProfile) return;
    const profile = profiles.find(({ uuid }) => uuid === configProfile.activeConfigProfileUuid);
    if (!profile)
      throw new ToolError(
        'target_not_found',
        `There is no such config profile: config_profile_uuid=${configProfile.activeConfigProfileUuid}`,
      );
    requireUuids(profile.inbounds, configProfile.activeInbounds, 'inbound in that profile');
  }
}

function requireUuids(rows: { uuid: string }[], requiredUuids: string[], resourceName: string): void {
  const unknownUuids = requiredUuids.filter((uuid) => !rows.some((row) => row.uuid === uuid));
  if (unknownUuids.length > 0)
    throw new ToolError('target_not_found', `There is no such ${resourceName}: ${unknownUuids.join(', ')}`);
}

function isSettable(settings: NodeEdit, name: keyof NodeEdit): boolean {
  if (name === 'configProfile') return Boolean(settings.configProfile?.activeInbounds.length);
  return name === 'note' || !isNil(settings[name]);
}

function isDisabledByUpdate(node: NodeRecord, to: NodeEdit): boolean {
  return !node.isDisabled && !hasInbounds(node) && !to.configProfile;
}

function describeSideEffects(node: NodeRecord, to: NodeEdit): string[] {
  if (node.isDisabled) return ['The node stays disabled, and gets these settings when it is enabled.'];
  if (isDisabledByUpdate(node, to))
    return ['The node has no inbounds, so the panel disables it and clears its profile.'];
  const removedInbounds = to.configProfile
    ? difference(getNodeSettings(node).configProfile.activeInbounds, to.configProfile.activeInbounds)
    : [];
  return compactMessages(
    removedInbounds.length > 0 &&
      `It stops serving inbound ${removedInbounds.join(', ')}; hosts that lead there stay in subscriptions.`,
    ('address' in to || 'port' in to) &&
      `The panel looks for the node at the new address and port. Hosts keep their own addresses${isNodeLive(node) ? ', and Xray is not stopped at the old one' : ''}.`,
    describeRestart(node, 'integrationUuids' in to),
    'consumptionMultiplier' in to &&
      "From now on, traffic through it counts against users' limits at the new rate.",
  );
}

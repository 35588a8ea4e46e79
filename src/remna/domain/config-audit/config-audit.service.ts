import { Injectable } from '@nestjs/common';
import { difference, intersection, isEqual, omit, pick, uniq } from 'es-toolkit';
import type { ReadContext } from '../../../toolkit/index.js';
import type { PageRequest } from '../../../upstream/page.js';
import {
  type ConfigProfile,
  ConfigProfileRepository,
  type XrayConfig,
} from '../../api/config-profile.repository.js';
import { NodeRepository } from '../../api/node.repository.js';
import type { PanelNode } from '../../api/node.schema.js';
import { findNodesByPlugins, PluginService } from '../plugins/plugin.service.js';
import { filterByUuid, paginateItems, toLabel } from '../selection.js';
import type { AuditedNode, ConfigAudit, ConfigComparison, ProfileAudit } from './config-audit.schema.js';

export interface ConfigAuditQuery extends PageRequest {
  profile_uuid?: string;
  node_uuid?: string;
  compare_computed: boolean;
  include_plugins: boolean;
}

const NOT_COMPARED: ConfigComparison = { compared: false, identical: null };

@Injectable()
export class ConfigAuditService {
  constructor(
    private readonly profiles: ConfigProfileRepository,
    private readonly nodes: NodeRepository,
    private readonly plugins: PluginService,
  ) {}

  async auditConfigs(context: ReadContext, query: ConfigAuditQuery): Promise<ConfigAudit> {
    const [{ value: profiles }, { value: nodes }, plugins] = await Promise.all([
      context.readSource('the profiles', this.profiles.listProfiles()),
      context.readSource('node details and tags', this.nodes.listNodes()),
      query.include_plugins ? this.plugins.readPlugins(context) : undefined,
    ]);
    const selectedNodes = nodes && filterByUuid(nodes, query.node_uuid, 'node');
    const nodesWithIntegrations = selectedNodes?.filter(({ integrationUuids }) => integrationUuids?.length);
    if (nodesWithIntegrations?.length)
      context.addWarning(
        'node_integrations_separate_config',
        'Integrations are sent to a node separately from its Xray config; see node_integrations_read.',
      );

    const profileAudit = profiles ? await this.auditProfiles(context, profiles, query) : null;
    const pluginRows = plugins?.map((plugin) => ({
      ...plugin,
      nodes: nodes ? findNodesByPlugins([plugin], nodes).map(toLabel) : null,
    }));
    if (pluginRows?.some((plugin) => plugin.nodes?.length === 0))
      context.addWarning('feature_present_but_unused', 'A plugin is active on no node.');

    return {
      profiles: profileAudit,
      node: query.node_uuid && selectedNodes?.[0] ? toAuditedNode(selectedNodes[0]) : null,
      plugins: pluginRows ?? null,
      nodeIntegrations:
        nodesWithIntegrations?.map((node) => pick(node, ['uuid', 'name', 'integrationUuids'])) ?? null,
      nodeTags: nodes ? uniq(nodes.flatMap(({ tags }) => tags)).toSorted() : null,
    };
  }

  private async auditProfiles(
    context: ReadContext,
    profiles: ConfigProfile[],
    query: ConfigAuditQuery,
  ): Promise<ProfileAudit> {
    const matchedProfiles = filterByUuid(profiles, query.profile_uuid, 'profile').filter(
      ({ nodes }) => !query.node_uuid || nodes.some(({ uuid }) => uuid === query.node_uuid),
    );
    const orphanCount = matchedProfiles.filter(({ nodes }) => nodes.length === 0).length;
    if (orphanCount > 0)
      context.addWarning('config_profile_without_nodes', `Profiles that no node runs: ${orphanCount}.`);

    const page = paginateItems(matchedProfiles, query);
    const items = await Promise.all(
      page.items.map(async (profile) => ({
        ...omit(profile, ['config']),
        inbounds: profile.inbounds.map(({ type, ...inbound }) => ({ ...inbound, protocol: type })),
        computed: query.compare_computed ? await this.readComparison(context, profile) : { ...NOT_COMPARED },
      })),
    );
    if (items.some(({ computed }) => computed.identical === false))
      context.addWarning(
        'computed_config_differs',
        'Some nodes get a config that differs from the declared one: snippets are expanded, and missing ones dropped.',
      );

    const compared = items.filter(({ computed }) => computed.compared).length;
    return { declared_total: profiles.length, compared, orphanCount, ...page, items };
  }

  private async readComparison(
    context: ReadContext,
    { uuid, config }: ConfigProfile,
  ): Promise<ConfigComparison> {
    const computed = await context.readSource('a computed config', this.profiles.getComputedConfig(uuid));
    if (computed.ok) return compareConfigs(config, computed.value);
    context.addWarning('computed_config_not_compared', 'A computed config could not be read.');
    return { ...NOT_COMPARED };
  }
}

function compareConfigs(declared: XrayConfig, computed: XrayConfig): ConfigComparison {
  const [declaredSections, computedSections] = [Object.keys(declared), Object.keys(computed)];
  return {
    compared: true,
    identical: isEqual(declared, computed),
    onlyDeclared: difference(declaredSections, computedSections),
    onlyComputed: difference(computedSections, declaredSections),
    changedSections: intersection(declaredSections, computedSections).filter(
      (name) => !isEqual(declared[name], computed[name]),
    ),
  };
}

function toAuditedNode(node: PanelNode): AuditedNode {
  return {
    ...pick(node, ['uuid', 'name', 'countryCode', 'isConnected', 'isDisabled', 'tags', 'activePluginUuid']),
    profileUuid: node.configProfile.activeConfigProfileUuid,
    activeInbounds: node.configProfile.activeInbounds.map(({ tag }) => tag),
  };
}

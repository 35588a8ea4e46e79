import { Injectable } from '@nestjs/common';
import { isEqual, omit, pick } from 'es-toolkit';
import { buildEffects, type Draft, type VerificationResult } from '../../../plan/index.js';
import { ToolError } from '../../../toolkit/index.js';
import { ConfigProfileRepository } from '../../api/config-profile.repository.js';
import { HostRepository } from '../../api/host.repository.js';
import { type HostRecord, hostSettingsSchema } from '../../api/host.schema.js';
import { NodeRepository } from '../../api/node.repository.js';
import { compactMessages, HOSTS_LOCK, NODES_LOCK } from '../edits/field-edit.js';
import { isServingInbound, requireNode } from '../nodes/node-rules.js';
import type { HostEdit } from './host-edit.service.js';
import { redactHostSettings } from './host-mapper.js';
import { HOST_IDENTITY_FIELDS, type HostIdentity, requireHost } from './host-rules.js';

export interface NewHost {
  settings: HostEdit;
  /** The host that supplies every field that `settings` lacks. */
  modelUuid?: string;
  inboundUuid?: string;
  nodeUuid?: string;
}

export interface HostCreation {
  op: 'create';
  identity: HostIdentity;
  nodes: string[];
}

/** Drafts a new host, from its fields or as a clone. */
@Injectable()
export class HostCreationService {
  constructor(
    private readonly hosts: HostRepository,
    private readonly nodes: NodeRepository,
    private readonly profiles: ConfigProfileRepository,
  ) {}

  async draftCreation(request: NewHost): Promise<Draft<HostCreation, object>> {
    const { settings, modelUuid, nodeUuid } = request;
    const [hosts, nodes] = await Promise.all([this.hosts.listHostRecords(), this.nodes.listNodeRecords()]);
    const model = modelUuid === undefined ? undefined : requireHost(hosts, modelUuid);
    const inbound = await this.requireInbound(request.inboundUuid ?? model?.inbound.configProfileInboundUuid);
    if (nodeUuid && !isServingInbound(requireNode(nodes, nodeUuid), inbound.configProfileInboundUuid))
      throw new ToolError(
        'precondition_failed',
        `node_uuid=${nodeUuid} does not serve inbound ${inbound.configProfileInboundUuid}`,
      );

    const keepsNodes = settings.address === undefined || settings.address === model?.address;
    const body = {
      ...(model && omit(model, ['uuid', 'viewPosition'])),
      isDisabled: true,
      ...settings,
      inbound,
      nodes: nodeUuid ? [nodeUuid] : ((keepsNodes ? model?.nodes : undefined) ?? []),
    };
    const identity = pick(body as HostRecord, HOST_IDENTITY_FIELDS);
    const duplicate = findHost(hosts, identity);
    if (duplicate)
      throw new ToolError(
        'precondition_failed',
        `Host ${duplicate.uuid} already has remark=${JSON.stringify(identity.remark)}, with that address, port and inbound`,
      );

    // The panel assigns the uuid.
    const subject = { system: 'remna', type: 'host', id: identity.remark, name: identity.remark } as const;
    const trafficRedirected = "It adds a host, which sends customers' credentials to its address.";
    return {
      target: { system: 'remna', id: identity.remark },
      locks: [HOSTS_LOCK, NODES_LOCK],
      before: { exists: false },
      after: {
        exists: true,
        cloneOf: modelUuid,
        inboundUuid: inbound.configProfileInboundUuid,
        nodes: body.nodes,
        ...redactHostSettings(hostSettingsSchema.partial().parse(body)),
      },
      documents: body.mapper && settings.mapper ? [{ name: 'mapper', before: null, after: body.mapper }] : [],
      preconditions: { body },
      sideEffects: compactMessages(
        body.isDisabled
          ? 'The host is created disabled, so no client sees it until host_edit enables it.'
          : 'It appears in the subscriptions of the squads that have its inbound. The panel does not test it.',
        model !== undefined && "It has the model's squad exclusions, masks and every other field.",
      ),
      undo: { possible: false, note: 'To delete the host, use host_cleanup with its uuid.' },
      subjects: [subject],
      // Also when disabled, since enabling it needs no approval.
      effects: buildEffects({ subject, descriptions: [{ trafficRedirected }] }),
      change: { op: 'create', identity, nodes: body.nodes },
      payload: body,
    };
  }

  /** The panel stores a host before its references, so one without its nodes is a partial effect. */
  async verifyCreation({ identity, nodes }: HostCreation): Promise<VerificationResult> {
    const host = findHost(await this.hosts.listHostRecords(), identity);
    if (!host) return { effect: 'none', observed: { host: null } };
    return {
      effect: nodes.every((uuid) => host.nodes.includes(uuid)) ? 'whole' : 'part',
      observed: { uuid: host.uuid, host: redactHostSettings(hostSettingsSchema.parse(host)) },
    };
  }

  private async requireInbound(inboundUuid: string | null | undefined): Promise<HostRecord['inbound']> {
    const profiles = await this.profiles.listProfiles();
    const profile = profiles.find(({ inbounds }) => inbounds.some(({ uuid }) => uuid === inboundUuid));
    if (!profile || !inboundUuid)
      throw new ToolError('target_not_found', `There is no such inbound: inbound_uuid=${inboundUuid}`);
    return { configProfileUuid: profile.uuid, configProfileInboundUuid: inboundUuid };
  }
}

function findHost(hosts: HostRecord[], identity: HostIdentity): HostRecord | undefined {
  return hosts.find((host) => isEqual(pick(host, HOST_IDENTITY_FIELDS), identity));
}

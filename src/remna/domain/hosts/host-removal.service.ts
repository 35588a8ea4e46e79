import { Injectable } from '@nestjs/common';
import { difference, omit, partition, pick } from 'es-toolkit';
import { computeHash } from '../../../common/hash.js';
import { buildEffects, type Draft, type VerificationResult } from '../../../plan/index.js';
import { ToolError } from '../../../toolkit/index.js';
import { ConfigProfileRepository } from '../../api/config-profile.repository.js';
import { HostRepository } from '../../api/host.repository.js';
import type { HostRecord } from '../../api/host.schema.js';
import { NodeRepository } from '../../api/node.repository.js';
import type { Inbound, PanelNode } from '../../api/node.schema.js';
import { classifyProgress, compactMessages, HOSTS_LOCK, NODES_LOCK } from '../edits/field-edit.js';
import { isServingInbound } from '../nodes/node-rules.js';
import { classifyHostDeletion, getHostSubject } from './host-effects.js';
import { summarizeMapper } from './host-mapper.js';
import { getInboundUuid, isOnlyEnabledHost, requireHost } from './host-rules.js';

export const CLEANUP_BACKUP_KIND = 'host_cleanup';

export interface HostRemoval {
  op: 'delete';
  uuids: string[];
  /** The uuids of the remaining hosts, so that a duplicate is never mistaken for a recreated host. */
  survivors: string[];
}

@Injectable()
export class HostRemovalService {
  constructor(
    private readonly hosts: HostRepository,
    private readonly nodes: NodeRepository,
    private readonly profiles: ConfigProfileRepository,
  ) {}

  async draftRemoval(uuids: string[], reason: string): Promise<Draft<HostRemoval>> {
    const [hosts, nodes, profiles] = await Promise.all([
      this.hosts.listHostRecords(),
      this.nodes.listNodes(),
      this.profiles.listProfiles(),
    ]);
    const hostsToDelete = uuids.map((uuid) => requireHost(hosts, uuid));
    const remainingHosts = difference(hosts, hostsToDelete);
    const isServed = (host: HostRecord): boolean => findServingNodes(host, nodes).length > 0;
    if (nodes.length === 0)
      throw new ToolError(
        'precondition_failed',
        `The panel lists no node, so it cannot be determined whether hosts ${uuids.join(', ')} are in use`,
      );
    if (remainingHosts.length === 0)
      throw new ToolError(
        'precondition_failed',
        `No host would be left: uuids lists all ${hosts.length} hosts`,
      );
    const lastEnabledHost = hostsToDelete.find(
      (host) => isServed(host) && isOnlyEnabledHost(host, remainingHosts),
    );
    if (lastEnabledHost)
      throw new ToolError(
        'precondition_failed',
        `An inbound that a node serves would lose its last enabled host, ${lastEnabledHost.uuid}`,
        {
          remedy: 'If that is intended, disable the host with host_edit first.',
        },
      );

    const inbounds = profiles.flatMap((profile) => profile.inbounds);
    const summaries = hostsToDelete.map((host) => summarizeHost(host, nodes, inbounds));
    const inUse = hostsToDelete.filter((host) => !host.isDisabled && isServed(host)).map(({ uuid }) => uuid);
    const uuidsWithoutInbound = hostsToDelete
      .filter((host) => getInboundUuid(host) === null)
      .map(({ uuid }) => uuid);
    const canRecreate = uuidsWithoutInbound.length < hostsToDelete.length;
    return {
      target: { system: 'remna', id: uuids.join() },
      locks: [HOSTS_LOCK, NODES_LOCK],
      before: { totalHosts: hosts.length, hosts: summaries },
      after: { op: 'delete', reason, deleting: uuids, totalHosts: remainingHosts.length },
      diff: hostsToDelete.map(({ uuid }) => ({ path: `hosts.${uuid}`, from: 'present', to: 'deleted' })),
      preconditions: { hosts: hostsToDelete.map((host) => omit(host, ['viewPosition'])), inUse },
      sideEffects: compactMessages(
        inUse.length > 0 &&
          `These hosts are enabled and a node serves their inbound, so clients may be using them: ${inUse.join(', ')}.`,
        uuidsWithoutInbound.length > 0 &&
          `These hosts have no inbound, and the panel cannot create them again: ${uuidsWithoutInbound.join(', ')}.`,
        hostsToDelete.some(({ isDisabled }) => !isDisabled) &&
          'Clients lose the enabled hosts when they next refresh their subscription.',
        'A subscription template that names one of these hosts by uuid no longer finds it.',
      ),
      undo: {
        possible: canRecreate,
        note: canRecreate
          ? 'Undoing recreates from the backup each host whose inbound still exists, with a new uuid and at the end of the list.'
          : 'A host without an inbound cannot be created again. Its fields stay in the backup.',
      },
      subjects: hostsToDelete.map(getHostSubject),
      effects: buildEffects(
        ...hostsToDelete.map((host) => ({
          subject: getHostSubject(host),
          descriptions: [classifyHostDeletion(host)],
        })),
      ),
      change: { op: 'delete', uuids, survivors: remainingHosts.map(({ uuid }) => uuid) },
      backup: {
        kind: CLEANUP_BACKUP_KIND,
        target: computeBackupTarget(uuids),
        payload: { hosts: hostsToDelete },
      },
    };
  }

  async verifyRemoval({ uuids }: HostRemoval): Promise<VerificationResult> {
    const hosts = await this.hosts.listHostRecords();
    const [stillPresent, deleted] = partition(uuids, (uuid) => hosts.some((host) => host.uuid === uuid));
    return {
      effect: classifyProgress(deleted.length, uuids.length),
      observed: { deleted, stillPresent, remaining: hosts.length, verified: stillPresent.length === 0 },
    };
  }
}

export function computeBackupTarget(uuids: string[]): string {
  return computeHash(uuids.toSorted()).slice(0, 16);
}

function findServingNodes(host: HostRecord, nodes: PanelNode[]): PanelNode[] {
  return nodes.filter((node) => !node.isDisabled && isServingInbound(node, getInboundUuid(host)));
}

function summarizeHost(host: HostRecord, nodes: PanelNode[], inbounds: Inbound[]): object {
  const servedByNodes = findServingNodes(host, nodes).map(({ name }) => name);
  return {
    ...pick(host, ['uuid', 'remark', 'address', 'port', 'isDisabled']),
    inboundUuid: getInboundUuid(host),
    inboundTag: inbounds.find(({ uuid }) => uuid === getInboundUuid(host))?.tag ?? null,
    servedByNodes,
    isZombie: servedByNodes.length === 0,
    mapperSummary: summarizeMapper(host.mapper),
  };
}

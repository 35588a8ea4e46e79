import { Injectable } from '@nestjs/common';
import { difference, isEqual, omit, partition, pick } from 'es-toolkit';
import { buildEffects, type Draft, type VerificationResult } from '../../../plan/index.js';
import { Vault } from '../../../store/vault.js';
import { ToolError } from '../../../toolkit/index.js';
import { ConfigProfileRepository } from '../../api/config-profile.repository.js';
import { HostRepository } from '../../api/host.repository.js';
import type { HostRecord } from '../../api/host.schema.js';
import { NodeRepository } from '../../api/node.repository.js';
import { SquadRepository } from '../../api/squad.repository.js';
import { classifyProgress, compactMessages, HOSTS_LOCK, NODES_LOCK } from '../edits/field-edit.js';
import { getHostSubject, HOST_RECREATED } from './host-effects.js';
import { CLEANUP_BACKUP_KIND, computeBackupTarget, type HostRemoval } from './host-removal.service.js';
import { getInboundUuid, HOST_IDENTITY_FIELDS } from './host-rules.js';

const REFERENCE_FIELDS = ['nodes', 'excludedInternalSquads', 'internalSquads'] as const;

/** A deleted host's old uuid, and the fields that identify its copy. */
type DeletedHost = Pick<
  HostRecord,
  'uuid' | (typeof HOST_IDENTITY_FIELDS)[number] | (typeof REFERENCE_FIELDS)[number]
>;

export interface HostRecreation {
  op: 'recreate';
  originals: DeletedHost[];
  /** The uuids of the hosts that existed before the write. */
  existing: string[];
}

/** Recreates deleted hosts from their backup. The panel assigns each a new uuid. */
@Injectable()
export class HostRecreationService {
  constructor(
    private readonly hosts: HostRepository,
    private readonly nodes: NodeRepository,
    private readonly profiles: ConfigProfileRepository,
    private readonly squads: SquadRepository,
    private readonly vault: Vault,
  ) {}

  async draftRecreation(
    { uuids, survivors }: HostRemoval,
    backup: string,
  ): Promise<Draft<HostRecreation, object[]>> {
    const [saved, hosts, nodes, profiles, squads] = await Promise.all([
      this.vault.findItem<{ hosts: HostRecord[] }>(backup, CLEANUP_BACKUP_KIND, computeBackupTarget(uuids)),
      this.hosts.listHostRecords(),
      this.nodes.listNodes(),
      this.profiles.listProfiles(),
      this.squads.listInternalSquads(),
    ]);
    if (!saved) throw new ToolError('not_reversible', `Backup ${backup} is missing or corrupt`);

    const existing = listUuids(hosts);
    const knownUuids = listUuids([...nodes, ...squads, ...profiles.flatMap(({ inbounds }) => inbounds)]);
    const deleted = saved.payload.hosts.filter(({ uuid }) => !existing.includes(uuid));
    const alreadyRecreated = matchRecreatedHosts(deleted, hosts, [...survivors, ...uuids]);
    const [restorable, unrestorable] = partition(
      deleted.filter(({ uuid }) => !alreadyRecreated.has(uuid)),
      (host) => knownUuids.includes(getInboundUuid(host) ?? ''),
    );
    if (restorable.length === 0)
      throw new ToolError(
        'not_reversible',
        `Each of the hosts ${uuids.join(', ')} either exists or has lost its inbound`,
      );

    const prunedHosts = restorable.map((host) => dropDanglingReferences(host, knownUuids));
    const squadlessHosts = prunedHosts.filter(
      ({ internalSquads: rule }) => rule?.mode === 'ALLOW_ONLY' && rule.squads.length === 0,
    );
    // The panel rejects ALLOW_ONLY without a squad, and dropping the rule would give the host to everyone.
    const closedRule = { mode: 'EXCLUDE' as const, squads: listUuids(squads) };
    const hostsToCreate = prunedHosts.map((host) =>
      squadlessHosts.includes(host) ? { ...host, isDisabled: true, internalSquads: closedRule } : host,
    );
    const subjects = hostsToCreate.map(getHostSubject);
    return {
      target: { system: 'remna', id: listUuids(hostsToCreate).join() },
      locks: [HOSTS_LOCK, NODES_LOCK],
      before: { totalHosts: hosts.length },
      after: {
        op: 'recreate',
        totalHosts: hosts.length + hostsToCreate.length,
        hosts: hostsToCreate.map((host) => ({
          oldUuid: host.uuid,
          ...pick(host, [...HOST_IDENTITY_FIELDS, 'isDisabled']),
        })),
      },
      diff: hostsToCreate.map(({ uuid }) => ({
        path: `hosts.${uuid}`,
        from: 'deleted',
        to: 'recreated under a new uuid',
      })),
      preconditions: { hosts: hostsToCreate },
      sideEffects: compactMessages(
        unrestorable.length > 0 &&
          `These hosts cannot be recreated, as their inbound no longer exists: ${listUuids(unrestorable).join(', ')}.`,
        'The uuids change: a subscription template that names an old one must be edited by hand.',
        squadlessHosts.length > 0 &&
          `These hosts were only for squads that no longer exist, and are recreated disabled and excluded for every squad: ${listUuids(squadlessHosts).join(', ')}.`,
        !isEqual(prunedHosts, restorable) &&
          'References to nodes and squads that no longer exist are omitted.',
      ),
      undo: {
        possible: false,
        note: 'To delete the recreated hosts, use host_cleanup with their new uuids.',
      },
      subjects,
      effects: buildEffects(...subjects.map((subject) => ({ subject, descriptions: [HOST_RECREATED] }))),
      change: {
        op: 'recreate',
        existing,
        originals: hostsToCreate.map((host) =>
          pick(host, ['uuid', ...HOST_IDENTITY_FIELDS, ...REFERENCE_FIELDS]),
        ),
      },
      payload: hostsToCreate.map((host) => omit(host, ['uuid', 'viewPosition'])),
    };
  }

  /** The panel stores a host before its references, so a copy without them is a partial effect. */
  async verifyRecreation({ originals, existing }: HostRecreation): Promise<VerificationResult> {
    const copies = matchRecreatedHosts(originals, await this.hosts.listHostRecords(), existing);
    const incomplete = originals.filter((original) => {
      const copy = copies.get(original.uuid);
      return !copy || difference(listReferences(original), listReferences(copy)).length > 0;
    });
    return {
      effect:
        copies.size > 0 && incomplete.length > 0 ? 'part' : classifyProgress(copies.size, originals.length),
      observed: {
        recreated: [...copies].map(([oldUuid, { uuid }]) => ({ oldUuid, uuid })),
        incomplete: listUuids(incomplete),
      },
    };
  }
}

/** Keyed by the original's uuid. Two identical originals need one copy each. */
function matchRecreatedHosts(
  originals: DeletedHost[],
  hosts: HostRecord[],
  preexistingUuids: string[],
): Map<string, HostRecord> {
  const unmatchedHosts = new Set(hosts.filter(({ uuid }) => !preexistingUuids.includes(uuid)));
  const copies = new Map<string, HostRecord>();
  for (const original of originals) {
    const copy = [...unmatchedHosts].find((host) =>
      HOST_IDENTITY_FIELDS.every((name) => isEqual(host[name], original[name])),
    );
    if (!copy) continue;
    unmatchedHosts.delete(copy);
    copies.set(original.uuid, copy);
  }
  return copies;
}

function dropDanglingReferences(host: HostRecord, knownUuids: string[]): HostRecord {
  const filterKnownUuids = (uuids: string[]): string[] => uuids.filter((uuid) => knownUuids.includes(uuid));
  const { nodes, excludedInternalSquads: excluded, internalSquads: rule } = host;
  return {
    ...host,
    nodes: filterKnownUuids(nodes),
    ...(excluded && { excludedInternalSquads: filterKnownUuids(excluded) }),
    ...(rule && { internalSquads: { ...rule, squads: filterKnownUuids(rule.squads) } }),
  };
}

function listReferences({ nodes, excludedInternalSquads = [], internalSquads }: DeletedHost): string[] {
  return [...nodes, ...excludedInternalSquads, ...(internalSquads?.squads ?? [])];
}

function listUuids(rows: { uuid: string }[]): string[] {
  return rows.map(({ uuid }) => uuid);
}

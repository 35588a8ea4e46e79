import { Injectable } from '@nestjs/common';
import { without } from 'es-toolkit';
import { buildEffects, type Draft, type VerificationResult } from '../../../plan/index.js';
import { Vault } from '../../../store/vault.js';
import { ToolError } from '../../../toolkit/index.js';
import { HostRepository } from '../../api/host.repository.js';
import type { HostRecord, HostSettings } from '../../api/host.schema.js';
import { classifyEditProgress, compactMessages, diffFields, HOSTS_LOCK } from '../edits/field-edit.js';
import { classifyHostEdit, getHostSubject } from './host-effects.js';
import { type RedactedHostSettings, redactHostSettings } from './host-mapper.js';
import { getHostSettings, getInboundUuid, isOnlyEnabledHost, requireHost } from './host-rules.js';

const BACKUP_KIND = 'host';

const CONNECTION_FIELDS = ['address', 'port', 'sni', 'host', 'path', 'alpn', 'securityLayer', 'mapper'];

export type HostEdit = Partial<HostSettings>;

export interface HostChange {
  uuid: string;
  from: RedactedHostSettings;
  to: RedactedHostSettings;
  /** The expected value after the write, whether or not it is edited. */
  isDisabled: boolean;
}

@Injectable()
export class HostEditService {
  constructor(
    private readonly hosts: HostRepository,
    private readonly vault: Vault,
  ) {}

  async draftEdit(
    uuid: string,
    requested: HostEdit,
    { isUndo = false } = {},
  ): Promise<Draft<HostChange, HostEdit>> {
    const hosts = await this.hosts.listHostRecords();
    const host = requireHost(hosts, uuid);
    if (requested.mapper && host.mapper === undefined)
      throw new ToolError(
        'precondition_failed',
        `mapper requires panel 3.3 or later; host ${uuid} has no such field`,
      );

    const current = { ...getHostSettings(host), ...(host.mapper === null && { mapper: {} }) };
    const { from, to } = diffFields(current, requested);
    const before = { uuid, inboundUuid: getInboundUuid(host), ...redactHostSettings(current) };
    const sideEffects = describeSideEffects(host, to, without(hosts, host));
    const subject = getHostSubject(host);
    return {
      target: { system: 'remna', id: uuid },
      locks: [HOSTS_LOCK],
      before,
      after: { uuid, ...redactHostSettings(to) },
      documents: 'mapper' in to ? [{ name: 'mapper', before: from.mapper, after: to.mapper }] : [],
      // Plans of version 1.0 store a hash under `wanted`.
      preconditions: { ...before, wanted: to, sideEffects },
      sideEffects,
      undo: {
        possible: true,
        note: 'Undoing restores the old values of these fields; clients get them at their next refresh.',
      },
      subjects: [subject],
      effects: buildEffects({ subject, descriptions: classifyHostEdit({ host, edit: to, isUndo }) }),
      change: {
        uuid,
        from: redactHostSettings(from),
        to: redactHostSettings(to),
        isDisabled: to.isDisabled ?? host.isDisabled,
      },
      payload: to,
      backup: { kind: BACKUP_KIND, target: uuid, payload: { rollbackBody: from } },
    };
  }

  async verifyEdit({ uuid, from, to, isDisabled }: HostChange): Promise<VerificationResult> {
    const record = (await this.hosts.listHostRecords()).find((candidate) => candidate.uuid === uuid);
    if (!record) return { effect: 'none', observed: { uuid, host: null } };
    const host = redactHostSettings(getHostSettings(record));
    const effect = classifyEditProgress(host, { from, to });
    return {
      effect: effect === 'whole' && host.isDisabled !== isDisabled ? 'part' : effect,
      observed: { uuid, host },
    };
  }

  async loadBackup(backup: string, uuid: string): Promise<HostEdit | undefined> {
    return (await this.vault.findItem<{ rollbackBody: HostEdit }>(backup, BACKUP_KIND, uuid))?.payload
      .rollbackBody;
  }
}

/** These texts are part of the preconditions, so rewording one invalidates the open plans that contain it. */
function describeSideEffects(host: HostRecord, to: HostEdit, otherHosts: HostRecord[]): string[] {
  const after = { ...host, ...to };
  const isUnlisted = !host.isDisabled && (to.isDisabled === true || to.isHidden === true);
  const isRelisted = to.isDisabled === false || to.isHidden === false;
  const listedOthers = otherHosts.filter(({ isHidden }) => !isHidden);
  return compactMessages(
    isUnlisted &&
      !host.isHidden &&
      isOnlyEnabledHost(host, listedOthers) &&
      'No other listed host leads to its inbound, so clients lose that way in.',
    isRelisted &&
      !after.isDisabled &&
      !after.isHidden &&
      'It appears in the subscriptions of the squads that have its inbound. Check that it is not a bridge.',
    !after.isDisabled &&
      CONNECTION_FIELDS.some((name) => name in to) &&
      'The panel does not test these values: a wrong one breaks this host for every client.',
    'sni' in to &&
      (host.overrideSniFromAddress || host.keepSniBlank) &&
      'The host is set to take its SNI from the address or to leave it blank, which overrides sni.',
    host.isDisabled && after.isDisabled
      ? 'The host stays disabled, so no client sees this yet.'
      : 'Clients get the change when they next refresh their subscription. No node restarts.',
  );
}

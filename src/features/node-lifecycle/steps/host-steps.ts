import { Injectable } from '@nestjs/common';
import { uniq } from 'es-toolkit';
import { containsAnyAddress, normalizeAddress } from '../../../common/addresses.js';
import type { SequenceStep } from '../../../jobs/sequences/sequence.js';
import type { EffectDescriptions } from '../../../plan/index.js';
import { HostRepository } from '../../../remna/api/host.repository.js';
import type { Host } from '../../../remna/api/host.schema.js';
import { type HostReference, quoteName } from '../footprint/footprint.js';
import {
  ABSENT,
  describeDeletion,
  type Lookup,
  NOT_NEEDED,
  type StepGroup,
  toCompensation,
} from './step-types.js';

/** The addresses to replace, and their replacement. */
export type AddressMove = () => Promise<{ from: string[]; to: string }>;

type HostFilter = (host: Host) => boolean;

export const CUSTOMERS_MOVED = { trafficRedirected: "Customers' connections go to the new address." };

/** The steps on panel hosts. */
@Injectable()
export class HostSteps {
  constructor(private readonly hosts: HostRepository) {}

  createLookup(isMatch: HostFilter): Lookup<Host> {
    return async () => (await this.hosts.listHosts()).find(isMatch);
  }

  /** Other addresses in the host's comma-separated list stay. */
  createMoveStep(verb: string, host: HostReference, getMove: AddressMove): SequenceStep {
    return this.createEditStep(verb, host, CUSTOMERS_MOVED, async ({ address }) => {
      const { from, to } = await getMove();
      const parts = address.split(',');
      const movedParts = parts.map((part) => (containsAnyAddress(normalizeAddress(part), from) ? to : part));
      return { address: uniq(movedParts).join(',') };
    });
  }

  /** A host that somebody else disabled is skipped, and so is not enabled afterwards. */
  createDisableSteps(hosts: HostReference[]): StepGroup {
    const effects = { infrastructureDisrupted: "The node's hosts leave customers' subscriptions." };
    const pairs = hosts.map((host) => {
      const step = this.createEditStep('Disable', host, effects, () => ({ is_disabled: true }));
      return {
        step,
        compensation: toCompensation(
          this.createEditStep('Enable', host, {}, () => ({ is_disabled: false })),
          [step],
        ),
      };
    });
    return {
      steps: pairs.map(({ step }) => step),
      compensations: pairs.map(({ compensation }) => compensation),
    };
  }

  createDeletionStep(getFilter: () => HostFilter | Promise<HostFilter>, description: string): SequenceStep {
    return {
      name: 'Delete the hosts',
      tool: 'host_cleanup',
      effects: describeDeletion(description),
      decideAction: async () => {
        const uuids = (await this.hosts.listHosts()).filter(await getFilter()).map(({ uuid }) => uuid);
        return uuids.length > 0 ? { write: { uuids, reason: 'Their node is removed' } } : ABSENT;
      },
    };
  }

  private createEditStep(
    verb: string,
    reference: HostReference,
    effects: EffectDescriptions,
    getFields: (host: Host) => object | Promise<object>,
  ): SequenceStep {
    const { uuid } = reference;
    const findHost = this.createLookup((host) => host.uuid === uuid);
    return {
      name: formatHostStep(verb, reference),
      tool: 'host_edit',
      effects,
      decideAction: async () => {
        const host = await findHost();
        return host ? { write: { uuid, ...(await getFields(host)) } } : NOT_NEEDED;
      },
    };
  }
}

/** Remarks are not unique. */
export function formatHostStep(verb: string, { uuid, remark }: HostReference): string {
  return `${verb} host ${quoteName(remark)} (${uuid})`;
}

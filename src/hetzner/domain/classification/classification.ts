import type { EffectDescriptions, SubjectEffects } from '../../../plan/policy/build-effects.js';
import type { FirewallRepository } from '../../api/firewall.repository.js';
import type { ImageRepository } from '../../api/image.repository.js';
import type { LoadBalancerRepository } from '../../api/load-balancer.repository.js';
import type { PrimaryIpRepository } from '../../api/primary-ip.repository.js';
import type { HetznerServer } from '../../api/server.repository.js';
import type { CostEstimator } from '../pricing/operation-costs.js';
import type { WriteContext } from '../state/change.js';
import { getField } from '../state/resource-state.js';

/** Effects on the operation's target. Without `when`, every request has them. */
export interface EffectRule extends EffectDescriptions {
  when?: (context: WriteContext) => boolean;
}

export interface InspectionContext extends WriteContext {
  /** The servers that the request or its target refers to. */
  servers: HetznerServer[];
  repositories: {
    firewalls: FirewallRepository;
    images: ImageRepository;
    loadBalancers: LoadBalancerRepository;
    primaryIps: PrimaryIpRepository;
  };
}

/** The effects, cost and secrets of a write operation, none of which Hetzner's API document declares. */
export interface Classification {
  /** Required, so that a routine operation is declared as such, with `[]`. */
  rules: EffectRule[];
  /** Finds the effects that depend on resources other than the target. */
  inspect?: (context: InspectionContext) => Promise<SubjectEffects[]>;
  addedCost?: CostEstimator;
  savedCost?: CostEstimator;
  /** The request body can hold a secret. */
  sendsSecret?: true;
  /** The response can hold a secret that Hetzner never returns again. */
  returnsSecret?: true;
  note?: string | ((context: WriteContext) => string | false);
}

/** Keyed by operation name. */
export type ClassificationTable = Record<string, Classification>;

export const ROUTINE: Classification = { rules: [] };

export const UPDATE: Classification = {
  rules: [],
  note: ({ body }) => 'labels' in body && 'The labels given replace all existing ones.',
};

export const CHANGE_PROTECTION: Classification = {
  rules: [
    {
      safeguardRemoved: 'Setting a protection to false removes it.',
      when: ({ state, body }) =>
        Object.entries(body).some(([name, value]) => !value && getField(state.protection, name) !== false),
    },
  ],
};

export const CHANGE_REVERSE_DNS: Classification = {
  rules: [{ trafficRedirected: 'It changes the reverse DNS record of the address.' }],
};

/** A `when` predicate: the body sets `field` to something other than null or an empty list. */
export function hasBodyField(field: string): (context: WriteContext) => boolean {
  return ({ body }) => [body[field] ?? []].flat().length > 0;
}

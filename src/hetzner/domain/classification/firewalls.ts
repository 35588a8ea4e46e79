import type { SubjectEffects } from '../../../plan/policy/build-effects.js';
import { type Firewall, FIREWALL } from '../../api/firewall.repository.js';
import type { WriteContext } from '../state/change.js';
import { getServerSubject } from '../state/plan-subjects.js';
import { matchesExpected } from '../state/resource-state.js';
import { type ClassificationTable, type InspectionContext, UPDATE } from './classification.js';
import { compareFirewalls, type FirewallConfig, selectFirewalls } from './firewall-effects.js';

const RULES = FIREWALL.shape.rules.default([]);
const TARGETS = FIREWALL.shape.applied_to.default([]);

/** Compares each server's firewalls with those that it has once `predict` is applied to the target firewall. */
function createInspector(
  predict: (firewall: FirewallConfig, body: WriteContext['body']) => FirewallConfig,
): (context: InspectionContext) => Promise<SubjectEffects[]> {
  return async ({ state, body, servers, repositories }) => {
    if (servers.length === 0) return [];
    const before = await repositories.firewalls.listAll();
    const target: FirewallConfig = before.find(({ id }) => id === state.id) ?? {
      id: 0,
      rules: [],
      applied_to: [],
    };
    const after = [...before.filter((firewall) => firewall !== target), predict(target, body)];
    return servers.map((server) => ({
      subject: getServerSubject(server),
      descriptions: compareFirewalls(selectFirewalls(before, server), selectFirewalls(after, server)),
    }));
  };
}

function omitTargets(targets: Firewall['applied_to'], removed: unknown): Firewall['applied_to'] {
  return targets.filter((target) => !TARGETS.parse(removed).some((each) => matchesExpected(target, each)));
}

function describeMissingInboundRule({ state, body }: WriteContext): string | false {
  return (
    !RULES.parse(body.rules ?? state.rules).some(({ direction }) => direction === 'in') &&
    'This firewall has no inbound rule, so by itself it drops all inbound traffic.'
  );
}

/** A firewall that applies to no server changes no traffic; its rules are compared when it is applied. */
export const FIREWALL_CLASSIFICATIONS: ClassificationTable = {
  create_firewall: {
    rules: [],
    inspect: createInspector(({ id }, body) => ({
      id,
      rules: RULES.parse(body.rules),
      applied_to: TARGETS.parse(body.apply_to),
    })),
    note: describeMissingInboundRule,
  },
  update_firewall: UPDATE,
  delete_firewall: { rules: [{ irreversible: 'It deletes the firewall and its rules.' }] },
  firewall_apply_to_resources_action: {
    rules: [],
    inspect: createInspector((firewall, body) => ({
      ...firewall,
      applied_to: [...firewall.applied_to, ...TARGETS.parse(body.apply_to)],
    })),
    note: describeMissingInboundRule,
  },
  firewall_remove_from_resources_action: {
    rules: [{ safeguardRemoved: 'It removes the firewall from these resources.' }],
    inspect: createInspector((firewall, body) => ({
      ...firewall,
      applied_to: omitTargets(firewall.applied_to, body.remove_from),
    })),
  },
  firewall_set_rules_action: {
    rules: [
      {
        infrastructureDisrupted: 'rules replaces all existing rules, so rules=[] allows no inbound traffic.',
        when: ({ body }) => RULES.parse(body.rules).length === 0,
      },
    ],
    inspect: createInspector((firewall, body) => ({ ...firewall, rules: RULES.parse(body.rules) })),
    note: describeMissingInboundRule,
  },
};

import { isEqual } from 'es-toolkit';
import type { SubjectEffects } from '../../../plan/policy/build-effects.js';
import type { LoadBalancer } from '../../api/load-balancer.repository.js';
import type { HetznerServer } from '../../api/server.repository.js';
import { getServerSubject } from '../state/plan-subjects.js';
import type { InspectionContext } from './classification.js';
import { compareFirewalls, selectFirewalls } from './firewall-effects.js';
import { matchesSelector } from './label-selector.js';

type Labels = HetznerServer['labels'];

/** Firewalls and load balancers select servers by label. */
export async function inspectLabelChange({
  body,
  servers: [server],
  repositories,
}: InspectionContext): Promise<SubjectEffects[]> {
  const labels = body.labels as Labels | undefined;
  if (!server || !labels || isEqual(labels, server.labels)) return [];
  const [firewalls, loadBalancers] = await Promise.all([
    repositories.firewalls.listAll(),
    repositories.loadBalancers.listAll(),
  ]);
  return [
    {
      subject: getServerSubject(server),
      descriptions: compareFirewalls(
        selectFirewalls(firewalls, server),
        selectFirewalls(firewalls, { id: server.id, labels }),
      ),
    },
    ...compareTargetSelection(loadBalancers, server.labels, labels),
  ];
}

/** A negated selector also matches a server without labels. Firewalls block nothing that a new server had. */
export async function inspectNewServerLabels({
  body,
  repositories,
}: InspectionContext): Promise<SubjectEffects[]> {
  return compareTargetSelection(
    await repositories.loadBalancers.listAll(),
    undefined,
    (body.labels ?? {}) as Labels,
  );
}

function compareTargetSelection(
  loadBalancers: LoadBalancer[],
  before: Labels | undefined,
  after: Labels,
): SubjectEffects[] {
  return loadBalancers.map(({ id, name, targets }) => ({
    subject: { system: 'hetzner', type: 'load_balancer', id, name },
    descriptions: targets.flatMap(({ type, label_selector }) => {
      if (type !== 'label_selector') return [];
      const selector = label_selector?.selector ?? '';
      const isSelected = matchesSelector(selector, after);
      if (isSelected === (before !== undefined && matchesSelector(selector, before))) return [];
      return isSelected
        ? { trafficRedirected: "The server's labels make it a target of a load balancer." }
        : { infrastructureDisrupted: "The server's labels remove it from a load balancer's targets." };
    }),
  }));
}

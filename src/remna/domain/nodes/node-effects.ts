import { buildEffects, type Draft, type EffectDescriptions, type Subject } from '../../../plan/index.js';
import type { NodeEdit, NodeRecord, NodeSettings } from '../../api/node.schema.js';
import { getNodeSettings } from './node-rules.js';

type FieldClassifier = (before: NodeSettings, after: NodeSettings) => EffectDescriptions;

const TRAFFIC_ALERT_WEAKENED: EffectDescriptions = {
  safeguardRemoved: "It disables or delays the node's traffic limit alert.",
};

/**
 * Enabling a node needs no approval, so no field's effect may depend on `isDisabled`: otherwise a node could be
 * edited while disabled and then enabled.
 */
const FIELD_CLASSIFIERS: Record<keyof NodeSettings, FieldClassifier> = {
  name: classifyLabel,
  note: classifyLabel,
  tags: classifyLabel,
  countryCode: classifyLabel,
  address: classifyEndpoint,
  port: classifyEndpoint,
  configProfile: ({ configProfile: before }, { configProfile: after }) => ({
    infrastructureDisrupted:
      "It changes the node's profile or inbounds, which restarts Xray and can leave hosts unserved.",
    ...(before.activeConfigProfileUuid !== after.activeConfigProfileUuid && {
      trafficRedirected: "Customers' traffic follows the routing and outbounds of another profile.",
    }),
  }),
  integrationUuids: () => ({
    infrastructureDisrupted: "It changes the node's integrations, which forces a restart of Xray.",
  }),
  consumptionMultiplier: (before, after) =>
    after.consumptionMultiplier > before.consumptionMultiplier
      ? {
          unpredictable:
            'A higher consumption_multiplier cuts off an unknown number of accounts at their traffic limits earlier.',
        }
      : { safeguardRemoved: 'A lower consumption_multiplier lets accounts exceed their traffic limits.' },
  // The panel never stops a node at its traffic limit. These five only determine when it sends an alert.
  isTrafficTrackingActive: classifyAlertThreshold,
  trafficLimitBytes: classifyAlertThreshold,
  notifyPercent: classifyAlertThreshold,
  nodeConsumptionMultiplier: classifyAlertThreshold,
  trafficResetDay: classifyCounterReset,
};

export function classifyNodeEdit(node: NodeRecord, edit: NodeEdit): EffectDescriptions[] {
  const before = getNodeSettings(node);
  const after = { ...before, ...edit };
  return Object.keys(edit).map((field) => FIELD_CLASSIFIERS[field as keyof NodeSettings](before, after));
}

export function classifyCounterReset(settings: NodeSettings): EffectDescriptions {
  return computeAlertThresholdBytes(settings) < Infinity ? TRAFFIC_ALERT_WEAKENED : {};
}

export function getNodeSubject({ uuid, name }: Pick<NodeRecord, 'uuid' | 'name'>): Subject {
  return { system: 'remna', type: 'node', id: uuid, name };
}

export function declareNodeEffects(
  node: Pick<NodeRecord, 'uuid' | 'name'>,
  ...descriptions: EffectDescriptions[]
): Pick<Draft, 'subjects' | 'effects'> {
  const subject = getNodeSubject(node);
  return { subjects: [subject], effects: buildEffects({ subject, descriptions }) };
}

function classifyLabel(): EffectDescriptions {
  return {};
}

function classifyEndpoint(): EffectDescriptions {
  return {
    trafficRedirected:
      "The panel sends the node's private keys and its users' credentials to another address or port.",
    infrastructureDisrupted: 'The panel stops managing the node at its current address and port.',
  };
}

function classifyAlertThreshold(before: NodeSettings, after: NodeSettings): EffectDescriptions {
  return computeAlertThresholdBytes(after) > computeAlertThresholdBytes(before) ? TRAFFIC_ALERT_WEAKENED : {};
}

/** The real traffic at which the panel sends its alert; Infinity when it sends none. */
function computeAlertThresholdBytes(settings: NodeSettings): number {
  const { isTrafficTrackingActive, trafficLimitBytes, notifyPercent, nodeConsumptionMultiplier } = settings;
  if (!isTrafficTrackingActive || !trafficLimitBytes || !notifyPercent) return Infinity;
  return (trafficLimitBytes * notifyPercent) / 100 / nodeConsumptionMultiplier;
}

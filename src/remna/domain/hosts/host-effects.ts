import { isPlainObject } from 'es-toolkit';
import type { EffectDescriptions, Subject } from '../../../plan/index.js';
import type { HostRecord, HostSettings } from '../../api/host.schema.js';
import { isHostOffered } from '../connectivity/host-routes.js';

interface HostEditContext {
  host: HostRecord;
  edit: Partial<HostSettings>;
  isUndo: boolean;
}

type FieldClassifier = (context: HostEditContext) => EffectDescriptions;

/** Applies to a disabled host too, since enabling it needs no approval. */
export const HOST_RECREATED: EffectDescriptions = {
  trafficRedirected:
    "It recreates hosts from a backup, whose addresses and mappers may no longer be the operator's.",
};

/**
 * Enabling a host needs no approval, so no other field's effect may depend on `isDisabled`: otherwise a host could
 * be edited while disabled and then enabled.
 */
const FIELD_CLASSIFIERS: Record<keyof HostSettings, FieldClassifier> = {
  remark: ({ host }) => classifyLabel(host, /remark/i),
  serverDescription: ({ host }) => classifyLabel(host, /serverDescription/),
  tags: ({ host }) => classifyLabel(host, /tags/),
  address: () => ({
    trafficRedirected: "It sends customers' connections, and their credentials, to another address.",
  }),
  mapper: () => ({
    trafficRedirected:
      "It changes the host's mapper, which can send customers' connections and credentials to any address.",
  }),
  port: () => describeConnectionChange('port'),
  path: () => describeConnectionChange('path'),
  alpn: () => describeConnectionChange('alpn'),
  fingerprint: () => describeConnectionChange('fingerprint'),
  sni: () => describeVirtualHostChange('sni'),
  host: () => describeVirtualHostChange('host'),
  securityLayer: ({ edit }) => ({
    ...describeConnectionChange('security_layer'),
    ...(edit.securityLayer === 'NONE' && {
      safeguardRemoved: "security_layer=NONE removes TLS from customers' connections.",
    }),
  }),
  isDisabled: ({ host, edit }) =>
    edit.isDisabled && isHostOffered(host)
      ? { infrastructureDisrupted: 'It disables a host that customers may be using.' }
      : {},
  isHidden: ({ edit, isUndo }) => {
    if (edit.isHidden) return { infrastructureDisrupted: 'It hides a host that customers may be using.' };
    if (isUndo) return {};
    return {
      infrastructureDisrupted:
        'It lists a hidden host, so subscription templates that inject hidden hosts no longer find it.',
    };
  },
};

export function classifyHostEdit(context: HostEditContext): EffectDescriptions[] {
  return Object.keys(context.edit).map((field) => FIELD_CLASSIFIERS[field as keyof HostSettings](context));
}

export function classifyHostDeletion(host: HostRecord): EffectDescriptions {
  return {
    irreversible: 'It deletes hosts, and no undo restores their uuids or their order.',
    ...(isHostOffered(host) && {
      infrastructureDisrupted: 'It deletes a host that customers may be using.',
    }),
  };
}

export function getHostSubject({ uuid, remark }: HostRecord): Subject {
  return { system: 'remna', type: 'host', id: uuid, name: remark };
}

/** A label is routine unless a `copy` operation whose `from` matches `sourcePattern` makes it configuration. */
function classifyLabel({ mapper }: HostRecord, sourcePattern: RegExp): EffectDescriptions {
  const isCopied = Object.values(mapper ?? {})
    .flat()
    .map((operation) => (isPlainObject(operation) ? String(operation.from) : ''))
    .some((source) => source.startsWith('$host.') && sourcePattern.test(source));
  return isCopied
    ? { unpredictable: "The host's mapper copies this field into customers' connection settings." }
    : {};
}

function describeConnectionChange(argument: string): EffectDescriptions {
  return {
    infrastructureDisrupted: `It changes the host's ${argument}; a wrong value breaks the host for every customer.`,
  };
}

function describeVirtualHostChange(argument: string): EffectDescriptions {
  return {
    ...describeConnectionChange(argument),
    trafficRedirected: `Behind a CDN or reverse proxy, ${argument} selects the server that receives the connections.`,
  };
}

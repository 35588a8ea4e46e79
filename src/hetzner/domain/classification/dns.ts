import {
  CHANGE_PROTECTION,
  type Classification,
  type ClassificationTable,
  type EffectRule,
  hasBodyField,
  ROUTINE,
  UPDATE,
} from './classification.js';

const MAX_ROUTINE_TTL_SECONDS = 86_400;

/** Of any type: a new name overrides a wildcard, and a TXT record can prove control of the domain. */
const PUBLISHES: EffectRule = {
  trafficRedirected: 'It publishes DNS records, which can redirect traffic, mail or certificate issuance.',
};
const DELETES: EffectRule = {
  irreversible: 'It deletes DNS records.',
  infrastructureDisrupted: 'Names in use can stop resolving.',
};
const LONG_TTL: EffectRule = {
  irreversible: `With ttl over ${MAX_ROUTINE_TTL_SECONDS} seconds, resolvers can ignore later changes for that long.`,
  when: ({ body }) => Number(body.ttl) > MAX_ROUTINE_TTL_SECONDS,
};
const CHANGE_TTL: Classification = { rules: [LONG_TTL] };

export const DNS_CLASSIFICATIONS: ClassificationTable = {
  // The domain may be delegated to Hetzner's name servers already.
  create_zone: {
    rules: [
      {
        ...PUBLISHES,
        when: (context) =>
          ['rrsets', 'zonefile_sha256', 'primary_nameservers'].some((field) => hasBodyField(field)(context)),
      },
      LONG_TTL,
    ],
    sendsSecret: true,
  },
  update_zone: UPDATE,
  delete_zone: { rules: [{ ...DELETES, irreversible: 'It deletes the zone and all its records.' }] },
  zone_change_primary_nameservers_action: {
    rules: [{ irreversible: 'It replaces the primary name servers and their TSIG keys.' }, PUBLISHES],
    sendsSecret: true,
  },
  zone_import_zonefile_action: {
    rules: [{ irreversible: 'It replaces every record of the zone.' }, PUBLISHES],
    sendsSecret: true,
  },
  zone_change_protection_action: CHANGE_PROTECTION,
  zone_change_ttl_action: CHANGE_TTL,
  post_zone_rrsets: { rules: [PUBLISHES] },
  update_zone_rrset: UPDATE,
  delete_zone_rrset: { rules: [DELETES] },
  zone_rrset_add_records_action: { rules: [PUBLISHES] },
  // It changes comments only.
  zone_rrset_update_records_action: ROUTINE,
  zone_rrset_set_records_action: {
    rules: [{ trafficRedirected: 'It replaces every record of this name and type.' }],
  },
  zone_rrset_remove_records_action: { rules: [DELETES] },
  zone_rrset_change_protection_action: CHANGE_PROTECTION,
  zone_rrset_change_ttl_action: CHANGE_TTL,
};

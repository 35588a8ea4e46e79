import type { Credentials, PanelUser } from './user-record.js';

export const SUBSCRIPTION_DOMAIN = 'sub.example.com';

const DERIVED_SHORT_UUID = /^EXAMPLE[0-9a-z]{3}([0-9a-z]{6})$/;

export function getShortUuid(user: PanelUser): string {
  return (
    user.customCredentials?.shortUuid ||
    `EXAMPLE${formatDigits(user.linkRevision, 36, 3)}${formatDigits(user.id, 36, 6)}`
  );
}

export function getSubscriptionUrl(user: PanelUser): string {
  return `https://${SUBSCRIPTION_DOMAIN}/${getShortUuid(user)}`;
}

/** A derived short uuid encodes the user id, so the table needs no index for it. */
export function decodeUserId(shortUuid: string): number | undefined {
  const encodedId = DERIVED_SHORT_UUID.exec(shortUuid)?.[1];
  return encodedId === undefined ? undefined : Number.parseInt(encodedId, 36);
}

export function getCredentials(user: PanelUser): Credentials {
  const custom = user.customCredentials;
  const revision = formatDigits(user.passwordRevision, 16, 4);
  const owner = formatDigits(user.id, 16, 12);
  return {
    shortUuid: getShortUuid(user),
    vlessUuid: custom?.vlessUuid ?? `e8a3b1e0-${revision}-4000-8000-${owner}`,
    trojanPassword: custom?.trojanPassword ?? `EXAMPLE-trojan-${revision}-${owner}`,
    ssPassword: custom?.ssPassword ?? `EXAMPLE-shadow-${revision}-${owner}`,
  };
}

function formatDigits(value: number, radix: number, width: number): string {
  return value.toString(radix).padStart(width, '0');
}

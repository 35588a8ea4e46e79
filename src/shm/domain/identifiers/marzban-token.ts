import { uniq } from 'es-toolkit';

const SIGNATURE_LENGTH = 10;
const MIN_MIGRATED_LENGTH = 6;

/** The name that Remnawave's migration tool and subscription page give a Marzban user: `us_75` becomes `us_75_`. */
export function toMigratedUsername(username: string): string {
  return username.replaceAll(/[^\w-]/g, '_').padEnd(MIN_MIGRATED_LENGTH, '_');
}

/** The panel usernames that a Marzban link may refer to, the migrated one first. Empty for any other token. */
export function listMarzbanUsernames(token: string): string[] {
  const username = parseMarzbanUsername(token);
  return username ? uniq([toMigratedUsername(username), username]) : [];
}

/**
 * The username in the token of a Marzban subscription link: base64 of `<username>,<time>` with a signature, or a JWT.
 * The signature is not checked, so the result identifies an account and authenticates nobody.
 */
function parseMarzbanUsername(token: string): string | undefined {
  const [, jwtPayload] = token.split('.');
  const decoded = Buffer.from(jwtPayload ?? token.slice(0, -SIGNATURE_LENGTH), 'base64url').toString();
  return (jwtPayload ? /"sub":\s*"([\w@.-]{3,64})"/ : /^([\w@.-]{3,64}),\d{9,11}$/).exec(decoded)?.[1];
}

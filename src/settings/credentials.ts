import { uniq } from 'es-toolkit';
import { createTextSchema } from './value-types.js';

export type ShmCredentials = { login: string; password: string } | { authorization: string };

export interface HttpToken {
  label: string;
  token: string;
}

const MIN_TOKEN_LENGTH = 24;
const COMMENT = /(?<=^|,)[ \t]*(#|;|\/\/).*/gm;
const HEADER_TOKEN = /^[\x21-\x7e]+$/;

export const shmCredentials = createTextSchema<ShmCredentials>(
  'login:password, "Basic …" or "Bearer …"',
  (text) => {
    const [, scheme, token = ''] = /^(basic|bearer)\s+([^\s:]+)$/i.exec(text) ?? [];
    if (scheme?.toLowerCase() === 'bearer')
      return HEADER_TOKEN.test(token) ? { authorization: `Bearer ${token}` } : undefined;
    // A Basic header is unpacked, so that it too can be exchanged for a session.
    const [login, password] = (scheme ? Buffer.from(token, 'base64').toString() : text).split(/:(.*)/s);
    return login && password ? { login: login.trim(), password } : undefined;
  },
);

export const bearerToken = createTextSchema('an API token, on one line and without spaces', (text) => {
  const token = text.replace(/^bearer\s+/i, '');
  return HEADER_TOKEN.test(token) ? token : undefined;
});

export const httpTokens = createTextSchema<HttpToken[]>(
  `label:token[,label:token…], all different, each token of ${MIN_TOKEN_LENGTH} characters or more`,
  (text) => {
    // Commenting an entry out must revoke its token, not turn the marker into part of its label.
    const entries = text
      .replace(COMMENT, '')
      .split(/[,\r\n]/)
      .filter((entry) => entry.trim());
    const tokens = entries.map((entry) => {
      const [label = '', token = ''] = entry.split(/:(.*)/s).map((part) => part.trim());
      return { label, token };
    });
    const wellFormed = tokens.every(
      ({ label, token }) => label && token.length >= MIN_TOKEN_LENGTH && HEADER_TOKEN.test(token),
    );
    const distinct = uniq(tokens.flatMap(({ label, token }) => [label, token])).length === tokens.length * 2;
    return tokens.length > 0 && wellFormed && distinct ? tokens : undefined;
  },
);

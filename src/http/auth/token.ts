import { hash, randomBytes } from 'node:crypto';
import type { Request } from 'express';

export function generateToken(): string {
  return `hq_${randomBytes(32).toString('hex')}`;
}

export function readBearerToken({ headers }: Request): string | undefined {
  return /^Bearer +(\S+)$/i.exec(headers.authorization ?? '')?.[1];
}

/** Tokens are random and long, so a slow hash would add nothing. */
export function hashToken(token: string): string {
  return hash('sha256', token);
}

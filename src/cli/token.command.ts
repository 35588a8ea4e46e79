import { hashToken, generateToken } from '../http/auth/token.js';

export function printToken(): void {
  const token = generateToken();
  process.stdout.write(`token: ${token}\ntoken_sha256: ${hashToken(token)}\n`);
  process.stderr.write('Give the token to its caller, and put only the hash in the callers file.\n');
}

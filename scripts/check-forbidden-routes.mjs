// Fails the build if product code names a route that the client would refuse to send.
import { readdirSync, readFileSync } from 'node:fs';
import { join, sep } from 'node:path';
import { findProhibition } from '../build/upstream/forbidden-routes.js';

const EXEMPT = /^(sandbox\/|upstream\/forbidden-routes\.ts$)/;
// A path at the start of a string or after an interpolation, with its method if it has one.
const ROUTE = /['"`}](?:(GET|POST|PUT|PATCH|DELETE) )?(?:\/shm\/v1)?(\/[\w/{}$.-]+)/g;

const root = process.argv[2] ?? 'src';
for (const file of readdirSync(root, { recursive: true })) {
  if (!file.endsWith('.ts') || EXEMPT.test(file.replaceAll(sep, '/'))) continue;
  for (const [index, line] of readFileSync(join(root, file), 'utf8').split('\n').entries()) {
    for (const [, method = 'GET', path] of line.matchAll(ROUTE)) {
      const reason = findProhibition(method, path);
      if (!reason) continue;
      console.error(`${join(root, file)}:${index + 1}: ${method} ${path} is forbidden: ${reason}`);
      process.exitCode = 1;
    }
  }
}

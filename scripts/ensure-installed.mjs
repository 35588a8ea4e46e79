// Lets `npm run demo` and `npm test` work in a fresh clone.
import { execSync } from 'node:child_process';
import { statSync } from 'node:fs';

const getModificationTime = (path) => statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0;

if (getModificationTime('node_modules/.package-lock.json') < getModificationTime('package-lock.json')) {
  execSync('npm ci --include=dev --ignore-scripts --no-audit --no-fund --loglevel=error', {
    stdio: ['ignore', 2, 2],
  });
}

import { createRequire } from 'node:module';
import { dirname } from 'node:path';

const require = createRequire(import.meta.url);
// By its own name, the package is found from `src` and from the bundle alike.
const manifestPath = require.resolve('hq-mcp/package.json');

export const PACKAGE_ROOT = dirname(manifestPath);
export const VERSION = (require(manifestPath) as { version: string }).version;

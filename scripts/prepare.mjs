// npm runs `prepare` to install from a git URL, where it must build. It also runs it after `npm ci` in a
// checkout, where `npm test`, `npm run demo` and `npm pack` each build for themselves.
import { execSync } from 'node:child_process';
import { relative } from 'node:path';

const isStartedInCheckout = relative(process.env.INIT_CWD ?? '.', '.') === '';
if (!isStartedInCheckout) execSync('npm run --silent build', { stdio: ['ignore', 2, 2] });

const { existsSync, readFileSync } = require('node:fs');
const { enableCompileCache, registerHooks, setSourceMapsSupport } = require('node:module');
const { join } = require('node:path');
const { fileURLToPath, pathToFileURL } = require('node:url');
const { transformSync } = require('@swc/core');
const { memoize } = require('es-toolkit/function');
const SWC_OPTIONS = require('../swc.json');

const TEST_DIRECTORY_URL = pathToFileURL(join(__dirname, '../../test/')).href;
/** A URL query parameter. Each value loads another instance of a module. */
const TEST_FILE_PARAMETER = 'test-file';

/** Resolves `./x.js` to `./x.ts`. Modules under `test/` are loaded again for each test file, since they add hooks. */
function resolveTypeScript(specifier, context, nextResolve) {
  if (!specifier.startsWith('.') || !isTypeScript(context.parentURL)) return nextResolve(specifier, context);
  const url = new URL(specifier.replace(/\.js$/, '.ts'), context.parentURL);
  if (!isTypeScript(url.href) || !existsSync(url)) return nextResolve(specifier, context);
  if (url.href.startsWith(TEST_DIRECTORY_URL)) url.search = new URL(context.parentURL).search;
  return { url: url.href, shortCircuit: true };
}

/** Memoized for the modules that each test file loads again. */
const transformFile = memoize((filename) => {
  const options = { ...SWC_OPTIONS, filename, swcrc: false, inlineSourcesContent: false };
  return transformSync(readFileSync(filename, 'utf8'), options).code;
});

/** Node's type stripping supports neither decorators nor parameter properties. */
function loadTypeScript(url, context, nextLoad) {
  if (!isTypeScript(url)) return nextLoad(url, context);
  return { format: 'module', source: transformFile(fileURLToPath(url)), shortCircuit: true };
}

function isTypeScript(url = '') {
  return /\.ts($|\?)/.test(url);
}

enableCompileCache();
setSourceMapsSupport(true);
registerHooks({ resolve: resolveTypeScript, load: loadTypeScript });

module.exports = { TEST_FILE_PARAMETER };

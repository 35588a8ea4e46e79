// Bundles the compiled application: one file for each command starts three times faster than node_modules.
import { chmodSync, rmSync, writeFileSync } from 'node:fs';
import { build } from 'esbuild';
import { ES_BUILD_ALIASES, UNUSED_PEERS } from './lib/bundle-options.mjs';
import { listBundledPackages, formatLicenceNotices } from './lib/bundled-packages.mjs';

/** Code that a library imports and we never reach. */
const withoutUnreachedCode = {
  name: 'without-unreached-code',
  setup(bundler) {
    // Nest's own pipes import these two whole, which would keep every unused validator in.
    bundler.onResolve({ filter: /^class-(validator|transformer)$/ }, ({ path, kind }) =>
      kind === 'dynamic-import' ? { path, external: true } : null,
    );
    // The MCP SDK's default schema compiler; our servers and client are given another.
    bundler.onLoad({ filter: /sdk.dist.esm.validation.ajv-provider\.js$/ }, () => ({
      contents: 'export const AjvJsonSchemaValidator = undefined;',
    }));
    // grammy's default transport; we pass our own. Loading it prints a deprecation warning about `punycode`.
    bundler.onLoad({ filter: /node_modules.node-fetch.lib.index\.m?js$/ }, () => ({
      contents: 'export default undefined;',
    }));
    // ConsoleLogger's `redact` option; we have our own logger. The module reads `Headers`, which loads Node's undici.
    bundler.onLoad({ filter: /@nestjs.common.services.utils.redact\.util\.js$/ }, () => ({
      contents: 'export const createRedactor = undefined;',
    }));
  },
};

/** An ES import of `node:http` reads every export, and its `WebSocket` getter loads Node's copy of undici. */
const lazyHttpExports = {
  name: 'lazy-http-exports',
  setup(bundler) {
    bundler.onResolve({ filter: /^(node:)?http$/ }, ({ kind }) =>
      kind === 'import-statement' ? { path: 'http', namespace: 'builtin' } : null,
    );
    bundler.onLoad({ filter: /^http$/, namespace: 'builtin' }, () => ({
      contents: "module.exports = process.getBuiltinModule('node:http');",
    }));
  },
};

rmSync('dist', { recursive: true, force: true });
const { metafile } = await build({
  entryPoints: ['build/main.js'],
  outdir: 'dist',
  bundle: true,
  splitting: true,
  format: 'esm',
  platform: 'node',
  target: 'node26',
  external: UNUSED_PEERS,
  plugins: [withoutUnreachedCode, lazyHttpExports],
  alias: {
    ...ES_BUILD_ALIASES,
    'rate-limiter-flexible': './scripts/lib/memory-rate-limiter.mjs',
  },
  minifySyntax: true,
  minifyWhitespace: true,
  lineLimit: 200,
  define: { __filename: 'import.meta.filename', __dirname: 'import.meta.dirname' },
  banner: {
    js: "#!/usr/bin/env node\nimport { createRequire as bundleRequire } from 'node:module'; const require = bundleRequire(import.meta.url);",
  },
  metafile: true,
  logLevel: 'warning',
});
chmodSync('dist/main.js', 0o755);

const page = await build({
  entryPoints: ['main.tsx', 'index.html', 'icon.svg'].map((name) => `src/console/app/${name}`),
  outdir: 'dist/page',
  bundle: true,
  format: 'esm',
  target: ['chrome120', 'firefox120', 'safari17'],
  loader: { '.html': 'copy', '.svg': 'copy' },
  charset: 'utf8',
  minify: true,
  metafile: true,
  logLevel: 'warning',
});

const packages = listBundledPackages({
  inputs: { ...metafile.inputs, ...page.metafile.inputs },
  outputs: { ...metafile.outputs, ...page.metafile.outputs },
});
writeFileSync('dist/THIRD-PARTY-LICENSES.txt', formatLicenceNotices(packages));
writeFileSync('build/bundled.json', JSON.stringify(packages.map(({ id }) => id)));

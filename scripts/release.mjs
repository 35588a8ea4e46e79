// Writes the tarball, its CycloneDX SBOM and their checksums to build/release. It publishes nothing.
// Usage: node scripts/release.mjs [--audit-report <saved output of `npm audit --json`>]
import { execSync, spawnSync } from 'node:child_process';
import { hash } from 'node:crypto';
import { mkdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { difference, omitBy, pick } from 'es-toolkit';

const OUTPUT = 'build/release';
const BLOCKING = new Set(['high', 'critical']);
const MAX_BUFFER = 64 * 1024 * 1024;

const { values: options } = parseArgs({ options: { 'audit-report': { type: 'string' } } });
const readJson = (path) => JSON.parse(readFileSync(path, 'utf8'));
const runCommand = (command, cwd) =>
  execSync(command, { cwd, encoding: 'utf8', maxBuffer: MAX_BUFFER, stdio: [0, 'pipe', 2] });
const manifest = readJson('package.json');
const locked = readJson('package-lock.json').packages;

function failRelease(reason, details = []) {
  console.error([`No release: ${reason}`, ...details].join('\n  '));
  process.exit(1);
}

function checkRegistryEntry() {
  const { name, version, packages } = readJson('server.json');
  const [npm] = packages;
  const sameVersion = version === manifest.version && npm.version === manifest.version;
  if (!sameVersion || name !== manifest.mcpName || npm.identifier !== manifest.name)
    failRelease('server.json and package.json differ in a name or a version.');
}

function readAuditReport() {
  if (options['audit-report']) return readJson(options['audit-report']);
  // Its exit status is 1 both for a finding and for a failure, so only the report tells them apart.
  const { stdout } = spawnSync('npm audit --json --omit=dev', { shell: true, maxBuffer: MAX_BUFFER });
  return JSON.parse(String(stdout) || '{}');
}

function checkAdvisories() {
  const { auditReportVersion, vulnerabilities, message } = readAuditReport();
  if (auditReportVersion !== 2 || !vulnerabilities)
    failRelease('the audit gave no report.', message && [message]);
  const advisories = Object.values(vulnerabilities)
    .filter(({ nodes }) => nodes.some((path) => !locked[path]?.dev))
    .flatMap(({ via }) => via.filter(({ severity }) => BLOCKING.has(severity)))
    .map(({ name, severity, title, url }) => `${name} (${severity}): ${title} ${url}`);
  if (advisories.length > 0) failRelease('runtime dependencies have advisories.', advisories);
}

/** `npm sbom --omit dev` also omits every runtime package that a tool shares, so it gets a tree without tools. */
function generateRuntimeSbom() {
  // npm names the component after its directory.
  const tree = join('build/sbom', manifest.name);
  const root = pick(manifest, ['name', 'version', 'description', 'license', 'dependencies']);
  const packages = { ...omitBy(locked, ({ dev }) => dev), '': root };
  mkdirSync(tree, { recursive: true });
  writeFileSync(join(tree, 'package.json'), JSON.stringify(root));
  writeFileSync(join(tree, 'package-lock.json'), JSON.stringify({ lockfileVersion: 3, packages }));
  return JSON.parse(
    runCommand('npm sbom --sbom-format cyclonedx --sbom-type application --package-lock-only', tree),
  );
}

function buildBundleSbom(bundled) {
  const sbom = generateRuntimeSbom();
  const getBomRef = (component) => component['bom-ref'];
  const unaudited = difference(bundled, sbom.components.map(getBomRef));
  if (unaudited.length > 0)
    failRelease('the bundle holds packages that are not locked runtime dependencies.', unaudited);

  const isShipped = (ref) => ref === getBomRef(sbom.metadata.component) || bundled.includes(ref);
  const dependencies = sbom.dependencies
    .filter(({ ref }) => isShipped(ref))
    .map(({ ref, dependsOn }) => ({ ref, dependsOn: dependsOn.filter(isShipped) }));
  return {
    ...sbom,
    components: sbom.components.filter((component) => isShipped(getBomRef(component))),
    dependencies,
  };
}

rmSync(OUTPUT, { recursive: true, force: true });
checkRegistryEntry();
checkAdvisories();

const tarball = runCommand('npm pack --silent').trim().split('\n').at(-1);
renameSync(tarball, join('build', tarball));
const bundled = readJson('build/bundled.json');
const sbom = buildBundleSbom(bundled);

const sbomName = tarball.replace(/tgz$/, 'cdx.json');
mkdirSync(OUTPUT);
renameSync(join('build', tarball), join(OUTPUT, tarball));
writeFileSync(join(OUTPUT, sbomName), `${JSON.stringify(sbom, null, 2)}\n`);
const sums = [tarball, sbomName].map(
  (name) => `${hash('sha256', readFileSync(join(OUTPUT, name)))}  ${name}\n`,
);
writeFileSync(join(OUTPUT, 'SHA256SUMS'), sums.join(''));
console.log(`${OUTPUT}: ${tarball}, ${sbomName} (${bundled.length} components) and SHA256SUMS`);

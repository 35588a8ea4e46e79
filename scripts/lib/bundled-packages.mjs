import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { sortBy, uniq, uniqBy } from 'es-toolkit';

const PACKAGE_DIRECTORY = /^.*node_modules\/(?:@[^/]+\/)?[^/]+/;
const LEGAL_FILE = /^(licen[sc]e|copying|notice)(?!.*\.[cm]?js$)/i;
const README_SECTION = /^#+ *licen[sc]e[\s\S]*/im;

/** The packages whose code esbuild put in the bundle. */
export function listBundledPackages(metafile) {
  const files = Object.values(metafile.outputs).flatMap(({ inputs }) => Object.keys(inputs));
  const packages = uniq(files.flatMap((file) => PACKAGE_DIRECTORY.exec(file) ?? [])).map((directory) => {
    const { name, version, license } = JSON.parse(readFileSync(join(directory, 'package.json'), 'utf8'));
    return { id: `${name}@${version}`, license, directory };
  });
  return sortBy(
    uniqBy(packages, ({ id }) => id),
    ['id'],
  );
}

export function formatLicenceNotices(packages) {
  const notices = packages.map(({ id, license = 'see below', directory }) => {
    return `${id} (${license})\n\n${readLicenceText(directory).trim()}\n`;
  });
  return ['This directory holds code from the packages below.\n', ...notices].join(`\n${'='.repeat(80)}\n`);
}

/** A few packages keep their licence at the end of the README, and a few only name it. */
function readLicenceText(directory) {
  const readMatchingFiles = (pattern) =>
    readdirSync(directory, { withFileTypes: true })
      .filter((entry) => entry.isFile() && pattern.test(entry.name))
      .map(({ name }) => readFileSync(join(directory, name), 'utf8'))
      .join('\n');
  return (
    readMatchingFiles(LEGAL_FILE) ||
    README_SECTION.exec(readMatchingFiles(/^readme/i))?.[0] ||
    'It ships no licence text.'
  );
}

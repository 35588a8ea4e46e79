// dist/ is a bundle, so the packed package.json asks for no dependency. The checkout's keeps them, because
// `npm audit`, `npm sbom` and every scanner tell runtime code from tooling by that list.
import { constants, copyFileSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { omit } from 'es-toolkit';

// npm never packs a file that ends in .orig.
const ORIGINAL = 'package.json.orig';

if (process.argv[2] === 'strip') {
  // After an interrupted pack this fails, where overwriting would lose the only complete copy.
  copyFileSync('package.json', ORIGINAL, constants.COPYFILE_EXCL);
  const manifest = omit(JSON.parse(readFileSync(ORIGINAL, 'utf8')), ['dependencies', 'devDependencies']);
  writeFileSync('package.json', `${JSON.stringify(manifest, null, 2)}\n`);
} else {
  renameSync(ORIGINAL, 'package.json');
}

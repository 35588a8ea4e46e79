import { readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { PACKAGE_ROOT } from './package-info.js';
import { SettingsError } from './settings-error.js';

const REVISION_FILE = join(PACKAGE_ROOT, 'image-revision');
const WRITABLE_BY_GROUP_OR_OTHERS = 0o022;

/** The commit that the image was built from, which overrides the environment. Outside the image there is none. */
export function readImageRevision(): { HQ_MCP_IMAGE_REVISION?: string } {
  const stats = statSync(REVISION_FILE, { throwIfNoEntry: false });
  if (!stats) return {};
  if (stats.uid !== 0 || stats.mode & WRITABLE_BY_GROUP_OR_OTHERS)
    throw SettingsError.createForVariable(
      REVISION_FILE,
      'expected a file that root owns and that nobody else can write',
    );

  const revision = readFileSync(REVISION_FILE, 'utf8').trim();
  // An empty value would count as unset, and would give a bot its /mcp back.
  if (!revision) throw SettingsError.createForVariable(REVISION_FILE, 'expected a commit SHA');
  return { HQ_MCP_IMAGE_REVISION: revision };
}

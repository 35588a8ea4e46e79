import type { CategoryRules } from './category-rules.js';
import type { StorageKeys } from './storage-keys.js';
import type { UsernameMapper } from './username-mapper.js';

/**
 * The conventions of the operator's templates, as pure rules. They come from the settings, else from samples of both
 * systems, and are cached for five minutes. Each method throws `UpstreamError` if a source cannot be read.
 */
export abstract class InstallationDirectory {
  abstract getUsernameMapper(): Promise<UsernameMapper>;

  /** A category that is not cached costs a few requests. */
  abstract getCategoryRules(categories: Iterable<string | null>): Promise<CategoryRules>;

  abstract getStorageKeys(): Promise<StorageKeys>;
}

import { Injectable } from '@nestjs/common';
import type { CategoryRules } from '../../../shm/domain/installation/category-rules.js';
import { InstallationDirectory } from '../../../shm/domain/installation/installation-directory.js';
import type { StorageKeys } from '../../../shm/domain/installation/storage-keys.js';
import type { UsernameMapper } from '../../../shm/domain/installation/username-mapper.js';
import { CategoryClassifier } from './category-classifier.js';
import { PrefixResolver } from './prefix-resolver.js';
import { StoredLinkRepository } from './stored-link.repository.js';

@Injectable()
export class LearnedInstallationDirectory extends InstallationDirectory {
  constructor(
    private readonly prefixResolver: PrefixResolver,
    private readonly categoryClassifier: CategoryClassifier,
    private readonly storedLinks: StoredLinkRepository,
  ) {
    super();
  }

  getUsernameMapper(): Promise<UsernameMapper> {
    return this.prefixResolver.getUsernameMapper();
  }

  getCategoryRules(categories: Iterable<string | null>): Promise<CategoryRules> {
    return this.categoryClassifier.getRules(categories);
  }

  getStorageKeys(): Promise<StorageKeys> {
    return this.storedLinks.getStorageKeys();
  }
}

import type { INestApplicationContext } from '@nestjs/common';
import { compact, union, uniq } from 'es-toolkit';
import { CATEGORY_REMEDY, CategoryClassifier } from '../../features/identity/link/category-classifier.js';
import { StorageLayoutDetector } from '../../features/identity/link/storage-layout-detector.js';
import { StoredLinkRepository } from '../../features/identity/link/stored-link.repository.js';
import { ServiceRepository } from '../../shm/api/service.repository.js';
import { TariffRepository } from '../../shm/api/tariff.repository.js';
import type { CategoryRules } from '../../shm/domain/installation/category-rules.js';
import { splitName } from '../../shm/domain/installation/username-mapper.js';
import { UpstreamError } from '../../upstream/upstream-error.js';
import type { Check } from './check.js';

const MAX_CATEGORIES = 30;
const NEWEST_SERVICE_COUNT = 500;
const STORAGE_SAMPLE_SIZE = 5;
const CATEGORIES_CHECK = 'Tariff categories';

/** Shows which categories get panel accounts, and where their links are stored. It needs both systems. */
export async function checkInstallation(app: INestApplicationContext): Promise<Check[]> {
  try {
    const categories = await listActiveCategories(app);
    const checked = categories.slice(0, MAX_CATEGORIES);
    const rules = await app.get(CategoryClassifier).getRules(checked);
    const panelCategories = checked.filter((category) => rules.expectsAccount(category));
    return [
      describeCategories(checked, rules, categories.length > MAX_CATEGORIES),
      await checkStorageKeys(app, panelCategories),
    ];
  } catch (error) {
    if (!(error instanceof UpstreamError)) throw error;
    const summary = `could not be read, so a diagnosis would be indeterminate (${error.message}).`;
    return [{ name: CATEGORIES_CHECK, status: 'problem', summary, remedy: error.remedy }];
  }
}

/** The categories that have an active service, those of the newest first. It stops after `MAX_CATEGORIES` + 1. */
async function listActiveCategories(app: INestApplicationContext): Promise<string[]> {
  const services = app.get(ServiceRepository);
  const newest = compact(
    (await services.listNewestActive(undefined, NEWEST_SERVICE_COUNT)).map(({ category }) => category),
  );
  const active: string[] = [];
  for (const category of union(newest, await app.get(TariffRepository).listCategories())) {
    if (newest.includes(category) || (await services.listNewestActive(category, 1)).length > 0)
      active.push(category);
    if (active.length > MAX_CATEGORIES) break;
  }
  return active;
}

function describeCategories(categories: string[], rules: CategoryRules, isTruncated: boolean): Check {
  const [panel, other, unknown] = [true, false, null].map((expected) =>
    categories.filter((category) => rules.expectsAccount(category) === expected),
  ) as [string[], string[], string[]];
  const formatList = (names: string[]): string =>
    names.map((name) => `${name} (${rules.getEvidence(name).replaceAll('_', ' ')})`).join(', ') || 'none';
  const summary = compact([
    `with a panel account: ${formatList(panel)}; without: ${formatList(other)}.`,
    unknown.length > 0 &&
      `Unknown, so their diagnosis is indeterminate: ${formatList(unknown)}. Either they need no account, or their provisioning is broken.`,
    isTruncated && `Only ${MAX_CATEGORIES} categories were checked.`,
  ]).join(' ');
  const check = { name: CATEGORIES_CHECK, summary, facts: { panel, other, unknown } };
  return unknown.length > 0
    ? { ...check, status: 'problem', remedy: CATEGORY_REMEDY }
    : { ...check, status: 'ok' };
}

async function checkStorageKeys(app: INestApplicationContext, categories: string[]): Promise<Check> {
  const name = 'Storage keys';
  const keys: string[] = [];
  for (const category of categories) {
    const layouts = await app.get(StorageLayoutDetector).getLayouts(category);
    keys.push(...layouts.map(({ prefix, fields }) => `${prefix}<user_service_id> {${fields.join(', ')}}`));
    const suggested = await findOverriddenPrefix(app, category);
    if (suggested === undefined) continue;
    const summary = `links of category ${category} are stored under ${suggested}, which HQ_MCP_STORAGE_PREFIX excludes, so their diagnosis is indeterminate.`;
    return {
      name,
      status: 'problem',
      summary,
      remedy: `Unset HQ_MCP_STORAGE_PREFIX, or add ${suggested} to it.`,
    };
  }
  const facts = { keys: uniq(keys) };
  return keys.length > 0
    ? { name, status: 'ok', summary: `${facts.keys.join('; ')}.`, facts }
    : { name, status: 'unchecked', summary: 'no sampled service has a stored link.', facts };
}

/** The prefix of the category's links, if the setting hides them from its newest services. */
async function findOverriddenPrefix(
  app: INestApplicationContext,
  category: string,
): Promise<string | undefined> {
  const storedLinks = app.get(StoredLinkRepository);
  if (!(await storedLinks.getStorageKeys()).isFixed) return undefined;
  const sample = await app.get(ServiceRepository).listNewestActive(category, STORAGE_SAMPLE_SIZE);
  const storages = await storedLinks.readStorages(sample);
  const hidden = storages.flatMap((storage) => storage?.excludedLinkName ?? []);
  return hidden.length > sample.length / 2 ? splitName(hidden[0] ?? '')?.prefix : undefined;
}

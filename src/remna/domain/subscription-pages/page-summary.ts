import { mapValues } from 'es-toolkit';
import type { SubscriptionPageBody } from '../../api/subscription-page.repository.js';
import type { PageSummary } from './subscription-page.schema.js';

export interface SummaryOptions {
  locale: string;
  platform: string | undefined;
  scrubSecrets(text: string): string;
}

/** The page in one locale and without the icons, which make up most of its size. */
export function summarizePage(body: SubscriptionPageBody, options: SummaryOptions): PageSummary {
  const scrubSecrets = (text: string): string => options.scrubSecrets(text);
  const locale = body.locales.includes(options.locale) ? options.locale : (body.locales[0] ?? '');
  const platforms = Object.entries(body.platforms).filter(
    ([name]) => !options.platform || name.toLowerCase() === options.platform.toLowerCase(),
  );
  return {
    version: body.version,
    locales: body.locales,
    locale,
    uiConfig: body.uiConfig,
    baseSettings: body.baseSettings ?? null,
    branding: mapValues(body.brandingSettings, scrubSecrets),
    platformNames: Object.keys(body.platforms),
    platforms: platforms.map(([platform, { apps }]) => ({
      platform,
      apps: apps.map(({ name, blocks }) => ({
        name,
        blocks: blocks.map(({ title, buttons }) => ({
          title: title[locale] ?? null,
          buttons: buttons.map(({ text, link, type }) => ({
            text: text[locale] ?? null,
            link: scrubSecrets(link),
            type,
          })),
        })),
      })),
    })),
    svgLibraryNames: Object.keys(body.svgLibrary),
    translationCount: Object.keys(body.baseTranslations).length,
  };
}

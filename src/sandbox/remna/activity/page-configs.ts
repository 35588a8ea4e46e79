export interface PageConfig {
  uuid: string;
  viewPosition: number;
  name: string;
  config: object;
}

export interface Snippet {
  name: string;
  snippet: object[];
}

const ICON = '<svg></svg>';

function toLocalizedText(en: string): object {
  return { en };
}

function buildBlock(title: string, button: string, link: string, type: string): object {
  return {
    title: toLocalizedText(title),
    description: toLocalizedText(`${title} to go on.`),
    buttons: [{ link, text: toLocalizedText(button), type, svgIconKey: 'Gear' }],
    svgIconKey: 'Gear',
    svgIconColor: 'violet',
  };
}

function buildPlatform(name: string): object {
  const blocks = [
    buildBlock(
      'Install the app',
      'Download',
      `https://apps.example.com/${name.toLowerCase()}/happ`,
      'external',
    ),
    buildBlock('Add the subscription', 'Add', 'happ://add/{{SUBSCRIPTION_LINK}}', 'subscriptionLink'),
  ];
  return {
    apps: [{ name: 'Happ', blocks, featured: true, svgIconKey: 'TV' }],
    svgIconKey: 'TV',
    displayName: toLocalizedText(name),
  };
}

export function buildPageConfig(title: string, supportUrl: string): object {
  return {
    locales: ['en'],
    version: '1',
    uiConfig: { subscriptionInfoBlockType: 'expanded', installationGuidesBlockType: 'cards' },
    platforms: { ios: buildPlatform('iOS'), android: buildPlatform('Android') },
    svgLibrary: { TV: ICON, Gear: ICON },
    baseSettings: {
      metaTitle: title,
      metaDescription: title,
      hideGetLinkButton: false,
      showConnectionKeys: false,
    },
    baseTranslations: { at: toLocalizedText('at'), name: toLocalizedText('Name') },
    brandingSettings: { title, logoUrl: 'https://example.com/logo.svg', supportUrl },
  };
}

/** The page config that every panel has, under the nil UUID. */
export function createDefaultPageConfig(): PageConfig {
  return {
    uuid: '00000000-0000-0000-0000-000000000000',
    viewPosition: 1,
    name: 'Default',
    config: buildPageConfig('Subscription', 'https://example.com/support'),
  };
}

import { existsSync } from 'node:fs';
import { createRequire } from 'node:module';
import { delimiter, join } from 'node:path';
import { omit } from 'es-toolkit';
import type { Browser, BrowserContextOptions } from 'playwright-core';
import { registerCleanup } from './hq.js';

const executablePath = (process.env.PATH ?? '')
  .split(delimiter)
  .flatMap((directory) => ['chromium', 'chromium-browser'].map((name) => join(directory, name)))
  .find((path) => existsSync(path));

if (!executablePath) process.stderr.write('Skipping the browser tests: there is no chromium on PATH.\n');

export const testInBrowser = executablePath ? test : test.skip;

/** One headless Chromium for the file. Returns a function that opens a tab with storage of its own. */
export function useBrowser() {
  let browser: Promise<Browser> | undefined;
  afterAll(async () => (await browser)?.close());

  return async (options: BrowserContextOptions = {}) => {
    const { chromium } = createRequire(import.meta.url)(
      'playwright-core',
    ) as typeof import('playwright-core');
    // Chromium loads no page with libfaketime preloaded.
    const env = omit(process.env, ['LD_PRELOAD']) as Record<string, string>;
    browser ??= chromium.launch({ executablePath, env, args: ['--disable-gpu', '--disable-quic'] });
    const page = await registerCleanup(await (await browser).newContext(options)).newPage();
    /** Uncaught errors, and whatever the content security policy blocked. */
    const pageErrors: string[] = [];
    page.on('pageerror', (error) => pageErrors.push(error.message));
    page.on('console', (message) => {
      if (/Content.Security.Policy|Trusted/i.test(message.text())) pageErrors.push(message.text());
    });
    return { page, faults: pageErrors };
  };
}

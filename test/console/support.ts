import { createRequire } from 'node:module';
import type { BrowserContextOptions, Page } from 'playwright-core';
import { useBrowser } from '../support/browser.js';
import { getCallerToken, serveCallers } from '../support/callers.js';
import type { Env } from '../support/hq.js';
import { Scenario } from '../support/scenario/scenario.js';
import { RW } from '../support/writes.js';

export const PHONE = { width: 375, height: 740 };
export const DESKTOP = { width: 1280, height: 800 };
const IS_FULL_SIZE = process.env.HQ_TEST_FULL_SIZE === '1';
export const MARKUP = `<img src=x onerror=alert(1)><script>alert(2)</script>${'W'.repeat(80)}`;

export const CALLERS = {
  anna: { mode: 'rw', may_approve: true },
  boris: { mode: 'rw', may_approve: true },
  vera: { may_approve: true },
  clerk: { deny_tools: ['business_report', 'infra_map'] },
  bot: { profile: 'bot' },
};

/** A server on which every plan needs approval. Anna is the author of the plans. */
export async function serveConsole(env: Env, extraFields: object = {}) {
  const scenario = new Scenario(env as Record<string, string>);
  const settings = { ...RW, HQ_MCP_APPROVAL: 'always', HQ_MCP_BUDGET_LIMIT: '10000', ...env };
  const http = await serveCallers(settings, CALLERS, extraFields);
  const callTool = async (tool: string, args: object) =>
    (await http.as('anna').sendRequest('POST', `/v1/tools/${tool}`, args)).body;
  const createPlan = async (tool: string, args: object): Promise<string> => {
    const answer = await callTool(tool, args);
    expect(answer).toMatchObject({ data: { status: 'plan' } });
    return answer.data.plan_id;
  };
  return {
    ...http,
    scenario,
    callTool,
    createPlan,
    async createCreditPlan(amount: number, fullName?: string) {
      const client = await scenario.createClient({ fullName });
      const args = { user_id: client.userId, kind: 'balance', amount, comment: 'Goodwill' };
      return { ...client, id: await createPlan('billing_adjust', args) };
    },
    confirmPlan: (plan_id: string) => callTool('ops_confirm', { plan_id }),
    decidePlan: (name: string, id: string, decision: string, body?: object) =>
      http.as(name).sendRequest('POST', `/v1/approvals/${id}/${decision}`, body),
  };
}

/** Returns a function that opens the console at `fragment` and signs in. */
export function useConsole() {
  const openTab = useBrowser();
  return async (url: string, name: string, fragment = '', options: BrowserContextOptions = {}) => {
    const tab = await openTab({ viewport: PHONE, locale: 'en-GB', ...options });
    tab.page.setDefaultTimeout(20_000);
    await tab.page.goto(`${url}/console#${fragment}`);
    await signIn(tab.page, name);
    return tab;
  };
}

export async function signIn(page: Page, name: string) {
  await page.locator('[name=token]').fill(` ${getCallerToken(name)} `);
  await page.keyboard.press('Enter');
}

export const getButton = (page: Page, name: string) => page.getByRole('button', { name, exact: true });
export const waitForText = (page: Page, text: string | RegExp) =>
  page.getByText(text).filter({ visible: true }).first().waitFor();
export const openRoute = (page: Page, route: string) => page.evaluate(`location.hash = '#/${route}'`);
/** What returning to the tab does. It spares a test the wait for the next poll. */
export const triggerReload = (page: Page) =>
  page.evaluate("document.dispatchEvent(new Event('visibilitychange'))");

export async function confirmDialog(page: Page, opener: string, confirmation: string) {
  await getButton(page, opener).click();
  await page.getByRole('checkbox').check();
  await getButton(page, confirmation).click();
}

export const approvePlan = (page: Page) => confirmDialog(page, 'Approve…', 'Approve this plan');

/** Checks a desktop in light mode and a phone in dark mode. Axe is slow, so it audits both only at full size. */
export async function expectSoundScreen(page: Page) {
  for (const [viewport, colorScheme] of [
    [DESKTOP, 'light'],
    [PHONE, 'dark'],
  ] as const) {
    await page.setViewportSize(viewport);
    await page.emulateMedia({ colorScheme });
    const isAudited = viewport === PHONE || IS_FULL_SIZE;
    expect({
      violations: isAudited ? await listAxeViolations(page) : [],
      width: await page.evaluate('document.documentElement.scrollWidth'),
      injectedCount: await page.locator('img[src=x], body script').count(),
    }).toEqual({ violations: [], width: viewport.width, injectedCount: 0 });
  }
}

async function listAxeViolations(page: Page): Promise<string[]> {
  const { AxeBuilder } = createRequire(import.meta.url)('@axe-core/playwright');
  // The legacy mode opens no second page, and the content security policy forbids axe's preloading.
  const { violations } = await new AxeBuilder({ page })
    .setLegacyMode()
    .options({ preload: false, resultTypes: ['violations'] })
    .analyze();
  return violations.map(({ id, nodes }: any) => `${id} ${nodes[0].html}`);
}

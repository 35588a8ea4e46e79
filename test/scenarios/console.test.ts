import { approvePlan, openRoute, serveConsole, useConsole, waitForText } from '../console/support.js';
import { testInBrowser } from '../support/browser.js';
import { BillingSetup } from '../support/scenario/billing-setup.js';
import { useSystems } from '../support/systems.js';

const systems = useSystems({ clients: 0 });
const openConsole = useConsole();

testInBrowser(
  'approving on the page deletes a service with its refund, and disables an account',
  async () => {
    const { scenario, env } = systems;
    const server = await serveConsole(env);
    const setup = new BillingSetup(scenario);
    const { panelUser } = await scenario.createHealthyCustomer();
    const keys = await setup.createSubscriber(300);
    await setup.postServiceAction(keys, '/stop');
    const deletion = await server.createPlan('service_lifecycle', { ...keys, action: 'delete' });
    const disabling = await server.createPlan('subscription_ops', {
      action: 'disable',
      user_id: panelUser.id,
    });
    for (const plan_id of [deletion, disabling])
      await server.callTool('ops_confirm', { plan_id, apply_when_approved: true });
    const balanceBefore = (await setup.readClientRow(keys.user_id)).balance;

    const { page, faults } = await openConsole(server.url, 'boris', deletion);
    await waitForText(page, 'Delete a service');
    const [, refund] = /([\d.]+) to the customer’s balance/.exec(await page.locator('.effects').innerText())!;
    await approvePlan(page);
    await waitForText(page, /^Applied$/);
    expect((await setup.readClientRow(keys.user_id)).balance - balanceBefore).toBeCloseTo(Number(refund), 0);

    await openRoute(page, `approvals/${disabling}`);
    await waitForText(page, panelUser.username);
    await approvePlan(page);
    await waitForText(page, /^Applied$/);
    expect([(await scenario.requestPanelData('GET', `users/${panelUser.id}`)).status, faults]).toEqual([
      'DISABLED',
      [],
    ]);
  },
);

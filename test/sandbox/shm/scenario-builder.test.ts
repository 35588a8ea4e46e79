import { startSandbox, type Sandbox } from '../../../src/sandbox/sandbox.js';
import { defineScenarioBuilderTests } from '../../support/scenario/scenario-checks.js';
import { Scenario } from '../../support/scenario/scenario.js';

describe.each(['2.19.1', '3.0'] as const)('the scenario builder on a simulated SHM %s', (shmVersion) => {
  let sandbox: Sandbox;
  let scenario: Scenario;

  beforeAll(async () => {
    sandbox = await startSandbox({ shmVersion });
    scenario = new Scenario(sandbox.env);
  });
  afterAll(() => sandbox.close());

  defineScenarioBuilderTests(() => scenario);
});

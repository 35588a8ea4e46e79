import { serveCallers } from '../support/callers.js';
import { runCli } from '../support/cli.js';
import { useSandbox } from '../support/systems.js';

const sandbox = useSandbox();

async function runTokenCommand() {
  const { code, stdout } = await runCli(['token']);
  expect(code).toBe(0);
  const [, token, token_sha256] = /^token: (\S{32,})\ntoken_sha256: (\S+)\n$/.exec(stdout)!;
  return { token, token_sha256 };
}

test('`hq-mcp token` prints a new token, which authenticates against its hash', async () => {
  const [{ token, token_sha256 }, other] = await Promise.all([runTokenCommand(), runTokenCommand()]);
  const { createClient } = await serveCallers(sandbox.env, { anna: { token_sha256 } });
  const answers = [token, token_sha256, other.token].map((each) =>
    createClient(each).sendRequest('GET', '/v1/tools'),
  );
  expect((await Promise.all(answers)).map(({ status }) => status)).toEqual([200, 401, 401]);
});

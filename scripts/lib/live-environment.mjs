const VARIABLES = ['SHM_BASE_URL', 'SHM_ADMIN_AUTH', 'REMNA_BASE_URL', 'REMNA_API_TOKEN'];
const LOOPBACK = /^(localhost|127(\.\d+){3}|\[::1\])$/;

/** Returns the `HQ_LIVE_*` variables of `env` under hq-mcp's own variable names. */
export function readLiveEnvironment(env = process.env) {
  const entries = VARIABLES.map((name) => {
    const value = env[`HQ_LIVE_${name}`]?.trim();
    if (!value) throw new Error(`HQ_LIVE_${name} is not set; see docs/testing.md.`);
    if (!name.endsWith('_URL')) return [name, value];
    if (!LOOPBACK.test(new URL(value).hostname) && env.HQ_LIVE_DISPOSABLE !== 'true') {
      throw new Error(
        `HQ_LIVE_${name} is not on loopback. This creates and changes data: set HQ_LIVE_DISPOSABLE=true only if the installation is disposable.`,
      );
    }
    return [name, value.replace(/\/+$/, '')];
  });
  return Object.fromEntries(entries);
}

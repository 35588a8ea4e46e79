type Variables = Readonly<Record<string, string | undefined>>;

const ADDRESS_SUFFIX =
  /_(SERVICE_HOST|SERVICE_PORT(_\w+)?|PORT_\d+_(TCP|UDP|SCTP)(_(ADDR|PORT|PROTO))?(_START|_END)?)$/;

/** `<SERVICE>_PORT=tcp://…`. The value tells it from a setting such as `HQ_MCP_HTTP_PORT`, or a typo of one. */
export function isPortLink(name: string, value: string | undefined): boolean {
  return name.endsWith('_PORT') && /^(tcp|udp|sctp):\/\//.test(value ?? '');
}

/** Whether Kubernetes injected `name` for a Service, or Docker for a linked container. */
export function isServiceLink(name: string, env: Variables): boolean {
  if (ADDRESS_SUFFIX.test(name) || isPortLink(name, env[name])) return true;
  // Docker sets `<ALIAS>_NAME=/<container>/<alias>`, and `<ALIAS>_ENV_<name>` for each variable of the container.
  const alias = /^(\w+?)_(NAME$|ENV_)/.exec(name)?.[1];
  return alias !== undefined && (env[`${alias}_NAME`]?.startsWith('/') ?? false);
}

const HETZNER_ERRORS = {
  json_error: [400, 'invalid JSON'],
  not_simulated: [400, 'the sandbox does not simulate this route'],
  unauthorized: [401, 'unable to authenticate'],
  token_readonly: [401, 'the token is read-only'],
  not_found: [404, 'not found'],
  firewall_resource_not_found: [404, 'firewall resource not found'],
  uniqueness_error: [409, 'name is already used'],
  invalid_input: [422, 'invalid input'],
  invalid_server_type: [422, 'server type does not fit this server'],
  server_not_stopped: [422, 'server must be stopped first'],
  firewall_already_applied: [422, 'firewall is already applied'],
  firewall_managed_by_label_selector: [422, 'firewall is applied through a label selector'],
  private_net_only_server: [422, 'server has no public interface'],
  resource_in_use: [422, 'resource is still in use'],
  must_be_unassigned: [422, 'IP must be unassigned first'],
  server_has_ipv4: [422, 'server already has an IPv4 address'],
  server_has_ipv6: [422, 'server already has an IPv6 address'],
  primary_ip_already_assigned: [422, 'primary IP is already assigned'],
  primary_ip_assigned: [422, 'primary IP is already assigned to a server'],
  primary_ip_datacenter_mismatch: [422, 'primary IP is in another location'],
  primary_ip_version_mismatch: [412, 'primary IP has the wrong IP version'],
  incorrect_zone_mode: [422, 'operation is not supported in this mode'],
  locked: [423, 'another action is running'],
  protected: [423, 'resource is protected'],
  server_error: [500, 'internal server error'],
} as const;

export type HetznerErrorCode = keyof typeof HETZNER_ERRORS;

export class HetznerError extends Error {
  readonly status: number;

  constructor(
    readonly code: HetznerErrorCode,
    readonly details: object | null = null,
  ) {
    const [status, message] = HETZNER_ERRORS[code];
    super(message);
    this.status = status;
  }
}

export function createInvalidFieldError(name: string, message: string): HetznerError {
  return new HetznerError('invalid_input', { fields: [{ name, messages: [message] }] });
}

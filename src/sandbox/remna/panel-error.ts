const PANEL_ERRORS = {
  serverError: [500, 'A001', 'Server error'],
  nodeNotFound: [404, 'A011', 'Node not found'],
  userCreateFailed: [500, 'A018', 'Failed to create user'],
  usernameTaken: [400, 'A019', 'User username already exists'],
  shortUuidTaken: [400, 'A020', 'User short UUID already exists'],
  userListFailed: [500, 'A024', 'Get all users error'],
  userNotFound: [404, 'A025', 'User not found'],
  userLookupFailed: [500, 'A026', 'Get user by error'],
  userRevokeFailed: [500, 'A027', 'Revoke user subscription error'],
  userDisableFailed: [500, 'A028', 'Disable user error'],
  userAlreadyDisabled: [400, 'A029', 'User already disabled'],
  userAlreadyEnabled: [400, 'A030', 'User already enabled'],
  userEnableFailed: [500, 'A031', 'Enable user error'],
  nodeNameTaken: [400, 'A033', 'Node name already exists'],
  nodeAddressTaken: [400, 'A034', 'Node address already exists'],
  userDeleteFailed: [500, 'A037', 'Delete user error'],
  userUpdateFailed: [500, 'A039', 'Update user error'],
  hostCreateFailed: [500, 'A044', 'Create host error'],
  hostNotFound: [404, 'A046', 'Host not found'],
  trafficResetFailed: [500, 'A056', 'Reset user traffic error'],
  userLookupMissed: [404, 'A063', 'User with specified params not found'],
  bulkSquadsFailed: [500, 'A088', 'Bulk add inbounds to users error'],
  statusNotSettable: [500, 'A089', 'LIMITED and EXPIRED statuses are not allowed to be set manually.'],
  deviceCreateFailed: [500, 'A096', 'Create hwid user device error'],
  deviceExists: [400, 'A098', 'User hwid device already exists'],
  deviceLimitReached: [400, 'A099', 'User hwid device limit reached'],
  deviceListFailed: [500, 'A100', 'Get user hwid devices error'],
  profileNotFound: [404, 'A111', 'Config profile not found'],
  squadNotFound: [404, 'A118', 'Internal squad not found'],
  squadCreateFailed: [500, 'A119', 'Create internal squad error'],
  squadNameTaken: [409, 'A120', 'Internal squad name already exists'],
  inboundNotInProfile: [404, 'A124', 'Config profile inbound not found in specified profile'],
  accessibleNodesFailed: [500, 'A125', 'Get user accessible nodes error'],
  squadNameReserved: [400, 'A144', 'This name is reserved by Remnawave. Please use a different name.'],
  nodeIsDisabled: [400, 'A149', 'Node is disabled'],
  deviceNotFound: [404, 'A204', 'HWID device not found'],
  pageConfigNotFound: [404, 'A206', 'Subscription page config not found'],
  jobNotFound: [404, 'A218', 'Job result fetch failed or job not found'],
  pluginNotFound: [404, 'A220', 'Node plugin not found'],
  reversedRange: [400, 'A235', 'Start date must be before or equal to end date'],
  sharedListNotFound: [404, 'A245', 'Shared list not found'],
  adminOnly: [403, 'E000', 'Forbidden'],
} as const;

export type PanelErrorName = keyof typeof PANEL_ERRORS;

/** An error response that has an `errorCode`. */
export class PanelError extends Error {
  readonly status: number;
  readonly errorCode: string;

  constructor(name: PanelErrorName) {
    const [status, errorCode, message] = PANEL_ERRORS[name];
    super(message);
    this.status = status;
    this.errorCode = errorCode;
  }
}

/** A `throw` that fits in an expression. */
export function throwPanelError(name: PanelErrorName): never {
  throw new PanelError(name);
}

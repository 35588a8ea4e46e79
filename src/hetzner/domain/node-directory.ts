export interface NodeOnServer {
  uuid: string;
  name: string;
  /** Null when the panel does not know. */
  usersOnline: number | null;
}

/** Only the panel knows its nodes, so the global `InfrastructureModule` provides this token. */
export abstract class NodeDirectory {
  /**
   * The nodes at any of `addresses`, in the format of `listPublicAddresses`. Empty without a panel.
   * Throws an `UpstreamError` when the panel cannot be read.
   */
  abstract findNodesByAddress(addresses: string[]): Promise<NodeOnServer[]>;
}

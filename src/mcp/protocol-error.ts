export const INVALID_REQUEST = -32_600;
export const INVALID_PARAMS = -32_602;
/** Up to revision 2025-11-25. Later revisions use `INVALID_PARAMS`. */
export const RESOURCE_NOT_FOUND = -32_002;

/** Both SDKs turn a thrown error's `code` and `data` into the JSON-RPC error's. */
export class ProtocolError extends Error {
  constructor(
    readonly code: number,
    message: string,
    readonly data?: object,
  ) {
    super(message);
  }
}

/**
 * What is proven about one request.
 * - `not_sent`: no byte of it was written to a connection.
 * - `refused`: a 4xx in the backend's own error format.
 * - `failed`: a 500 in that format. The backend has finished, but may not have rolled back.
 * - `accepted`: a 2xx.
 * - `lost`: anything else, such as a gateway's response. The backend may still execute the request.
 */
export type Disposition = 'not_sent' | 'refused' | 'failed' | 'accepted' | 'lost';

export interface WriteLogEntry {
  disposition: Disposition;
}

/** 502, 503 and 504 are a gateway's statuses even in the backend's format, and no backend redirects. */
export function classifyErrorResponse(status: number, isBackendError: boolean): Disposition {
  if (!isBackendError || status < 400 || status > 500) return 'lost';
  return status === 500 ? 'failed' : 'refused';
}

import type { TappedRequest, TappedResponse } from './tap.js';

const getRequestKey = ({ method, path, query }: TappedRequest) => `${method} ${path}?${query.toString()}`;

/** Responses of a backend whose state does not change, for a test that repeats one call hundreds of times. */
export class ResponseCache {
  private readonly responses = new Map<string, TappedResponse>();
  private readonly polledKeys = new Set<string>();

  /** Must see one call only: a request that it repeats is a poll, whose response may change, and is never replayed. */
  recordResponse(request: TappedRequest, response: TappedResponse) {
    const key = getRequestKey(request);
    if (this.responses.has(key)) this.polledKeys.add(key);
    if (request.method === 'GET') this.responses.set(key, response);
    return response;
  }

  findResponse(request: TappedRequest) {
    const key = getRequestKey(request);
    return this.polledKeys.has(key) ? undefined : this.responses.get(key);
  }
}

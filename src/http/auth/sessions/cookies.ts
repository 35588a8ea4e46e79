import type { CookieOptions, Request } from 'express';

/** For cookies whose values need no decoding. */
export function readCookie(request: Request, name: string): string | undefined {
  const pairs = request.headers.cookie?.split(/; */) ?? [];
  return pairs.find((pair) => pair.startsWith(`${name}=`))?.slice(name.length + 1);
}

/** TLS ends at a proxy, so the scheme comes from the browser's `Origin`, or else from `publicUrl`. */
export function getCookieOptions(request: Request, publicUrl: string | undefined): CookieOptions {
  return { httpOnly: true, secure: (request.get('origin') ?? publicUrl)?.startsWith('https:') };
}

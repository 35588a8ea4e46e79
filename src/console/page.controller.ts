import { readdirSync, readFileSync } from 'node:fs';
import { extname } from 'node:path';
import { gzipSync } from 'node:zlib';
import { Controller, Get, NotFoundException, Param, Req, Res } from '@nestjs/common';
import { once } from 'es-toolkit';
import type { Request, Response } from 'express';

/** Where `scripts/bundle.mjs` builds the application. The path holds from `src/` and from the bundle. */
const PAGE_DIRECTORY = new URL('dist/page/', import.meta.resolve('hq-mcp/package.json'));

/** Every file is loaded at once, so that a request parameter is never used as a file path. */
const loadFiles = once(
  () =>
    new Map(
      readdirSync(PAGE_DIRECTORY).map((name) => {
        const content = readFileSync(new URL(name, PAGE_DIRECTORY));
        return [name, { content, compressed: gzipSync(content) }];
      }),
    ),
);

const SECURITY_HEADERS = {
  'Content-Security-Policy': [
    "default-src 'none'",
    "script-src 'self'",
    "style-src 'self'",
    "img-src 'self'",
    "connect-src 'self'",
    "base-uri 'none'",
    "form-action 'none'",
    "frame-ancestors 'none'",
    // Trusted Types with no policy make the browser reject every string assigned to an HTML sink.
    "require-trusted-types-for 'script'",
    "trusted-types 'none'",
  ].join('; '),
  'Cache-Control': 'no-store',
  'Cross-Origin-Opener-Policy': 'same-origin',
  'Referrer-Policy': 'no-referrer',
  'X-Content-Type-Options': 'nosniff',
};

@Controller('console')
export class PageController {
  @Get()
  sendPage(@Req() request: Request, @Res() response: Response): void {
    // The page's URLs are relative, to work under a proxy's path prefix, so a trailing slash would break them.
    if (request.path.endsWith('/')) response.redirect('../console');
    else this.sendFile('index.html', response);
  }

  @Get(':file')
  sendFile(@Param('file') name: string, @Res() response: Response): void {
    const file = loadFiles().get(name);
    if (!file) throw new NotFoundException();
    response.set(SECURITY_HEADERS).type(extname(name)).vary('Accept-Encoding');
    if (response.req.acceptsEncodings('gzip')) response.set('Content-Encoding', 'gzip').send(file.compressed);
    else response.send(file.content);
  }
}

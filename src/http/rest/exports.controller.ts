import { pipeline } from 'node:stream/promises';
import { Controller, Get, Param, Res } from '@nestjs/common';
import type { Response } from 'express';
import { DownloadRepository } from '../../features/exports/files/download.repository.js';
import type { Caller } from '../../toolkit/caller.js';
import { ToolAccess } from '../../toolkit/tool-access.js';
import { ToolError } from '../../toolkit/tool-error.js';
import { HttpCaller } from '../auth/http-caller.decorator.js';

@Controller('v1/exports')
export class ExportsController {
  constructor(
    private readonly downloads: DownloadRepository,
    private readonly access: ToolAccess,
  ) {}

  /** Serves only the export's author, and only while `report_export` is still allowed to that caller. */
  @Get(':id')
  async downloadExport(
    @HttpCaller('rest') caller: Caller,
    @Param('id') id: string,
    @Res() response: Response,
  ): Promise<void> {
    const download =
      this.access.isAllowed(caller, 'report_export') && (await this.downloads.findDownload(id, caller.name));
    if (!download)
      throw new ToolError('not_found', "The export was not found: it has expired, or is another caller's");
    response.attachment(download.fileName).set({
      'Content-Length': download.byteCount,
      'Cache-Control': 'no-store',
      'X-Content-Type-Options': 'nosniff',
    });
    await pipeline(download.chunks, response).catch((error: NodeJS.ErrnoException) => {
      // The client has disconnected.
      if (error.code !== 'ERR_STREAM_PREMATURE_CLOSE') throw error;
    });
  }
}

import { Controller, Get, NotFoundException } from '@nestjs/common';
import { METADATA_PATH, ProtectedResource } from './protected-resource.js';

export const METADATA_ROUTES = [METADATA_PATH, `${METADATA_PATH}/mcp`];

@Controller()
export class ProtectedResourceController {
  constructor(private readonly resource: ProtectedResource) {}

  @Get(METADATA_ROUTES)
  getMetadata(): object {
    const { metadata } = this.resource;
    if (!metadata) throw new NotFoundException();
    return metadata;
  }
}

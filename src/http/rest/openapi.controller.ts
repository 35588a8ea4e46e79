import { Controller, Get } from '@nestjs/common';
import { HttpCaller } from '../auth/http-caller.decorator.js';
import type { RemoteCaller } from '../auth/remote-caller.js';
import { Settings } from '../../settings/settings.js';
import { bindCustomer, isCustomerScoped } from '../../toolkit/caller.js';
import { getOutputSchema } from '../../toolkit/output/output-schema.js';
import { ToolAccess } from '../../toolkit/tool-access.js';
import { ToolListing } from '../../toolkit/tool-listing.js';
import { buildOpenApiDocument } from './openapi.js';

@Controller('v1/openapi.json')
export class OpenApiController {
  constructor(
    private readonly listing: ToolListing,
    private readonly access: ToolAccess,
    private readonly settings: Settings,
  ) {}

  @Get()
  getDocument(@HttpCaller('rest') caller: RemoteCaller): object {
    // A bot's client is generated once for all customers, so the document includes the customer-scoped tools.
    const listingCaller = isCustomerScoped(caller) ? bindCustomer(caller, { clientId: 'any' }) : caller;
    const tools = this.listing.listTools(listingCaller).map((tool) => {
      const spec = this.access.getSpec(tool.name);
      return { ...tool, output: spec.output, outputSchema: getOutputSchema(spec) };
    });
    return buildOpenApiDocument(caller, tools, this.settings.values.HQ_MCP_PUBLIC_URL);
  }
}

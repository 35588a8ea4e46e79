import { Arg, Tool, type ToolCall, type ToolHandler } from '../../../toolkit/index.js';
import { COUNTRY_HEALTH, type CountryHealth } from '../../domain/status/country-health.schema.js';
import { CountryHealthService } from '../../domain/status/country-health.service.js';
import { COUNTRY_CODE } from '../../domain/status/fleet-snapshot.service.js';

class CountryHealthInput {
  @Arg(COUNTRY_CODE, { optional: true })
  country_code?: string;
}

@Tool({
  name: 'country_health',
  description:
    "A country's nodes, users online, hosts and daily traffic for 8 days; without a code, every country's.",
  input: CountryHealthInput,
  output: COUNTRY_HEALTH,
  backends: ['remna'],
  toolset: 'fleet',
  bots: 'concerns-no-customer',
})
export class CountryHealthTool implements ToolHandler<CountryHealthInput> {
  constructor(private readonly health: CountryHealthService) {}

  handleCall({ country_code }: CountryHealthInput, call: ToolCall): Promise<CountryHealth> {
    return this.health.readHealth(call, country_code?.toUpperCase() ?? null, call.caller.profile);
  }
}

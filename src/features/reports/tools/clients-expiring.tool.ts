import { FreshArg } from '../../../read-model/index.js';
import { Arg, argType, Tool, type ToolCall, type ToolHandler } from '../../../toolkit/index.js';
import { EXPIRY_FORECAST, type ExpiryForecast } from '../expiring/expiry-forecast.schema.js';
import { ExpiryForecastService } from '../expiring/expiry-forecast.service.js';

class ClientsExpiringInput {
  @Arg(argType.integer({ min: 1, max: 366 }))
  days = 3;

  @Arg(argType.boolean)
  only_short = false;

  @Arg(argType.limit(200))
  limit = 25;

  @Arg(argType.offset)
  offset = 0;

  @FreshArg()
  fresh = false;
}

@Tool({
  name: 'clients_expiring',
  description: 'Clients whose active services expire soon, soonest first, and who lacks the funds to renew.',
  input: ClientsExpiringInput,
  output: EXPIRY_FORECAST,
  backends: ['shm'],
  toolset: 'reports',
})
export class ClientsExpiringTool implements ToolHandler<ClientsExpiringInput> {
  constructor(private readonly forecasts: ExpiryForecastService) {}

  handleCall(input: ClientsExpiringInput, call: ToolCall): Promise<ExpiryForecast> {
    return this.forecasts.buildForecast(input, call);
  }
}

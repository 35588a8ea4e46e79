import { Decimal } from 'decimal.js';
import { ToolError } from '../../toolkit/index.js';

/** SHM would round the value, and the read-back would then differ from the plan. */
export function requireWholeCents(parameter: string, value: number | undefined): void {
  if (value !== undefined && new Decimal(value).decimalPlaces() > 2)
    throw new ToolError('invalid_input', `${parameter}=${value} must have at most two decimal places`);
}

import { dateTime } from '../date-range.js';
import { Arg } from './arg.decorator.js';

/** The `from` and `to` arguments that `parseDateRange` takes. */
export class DateRangeInput {
  @Arg(dateTime, { optional: true })
  from?: string;

  @Arg(dateTime, { optional: true })
  to?: string;
}

import { FreshArg } from '../../read-model/index.js';
import { Arg, argType, DateRangeInput, ToolError } from '../../toolkit/index.js';
import type { Bucket } from '../reconciliation/scan/finding.js';
import { BUCKET_NAME } from '../segments/filter/segment-filter.js';
import { type CsvFormat, DELIMITERS } from './csv-encoder.js';
import { DATASET_NAMES, type DatasetName } from './datasets/dataset.js';

export class ExportRequest extends DateRangeInput {
  @Arg(argType.oneOf(DATASET_NAMES))
  dataset!: DatasetName;

  @Arg(argType.uuid, { optional: true })
  segment_id?: string;

  @Arg(BUCKET_NAME, { optional: true })
  bucket?: Bucket;

  @Arg(argType.uuid, { optional: true })
  scan_id?: string;

  @Arg(argType.uuid, { optional: true })
  job_id?: string;

  @Arg(argType.oneOf(DELIMITERS), { optional: true, description: '; for Russian Excel' })
  delimiter?: CsvFormat['delimiter'];

  @FreshArg()
  fresh = false;
}

const SELECTORS = ['from', 'to', 'segment_id', 'bucket', 'scan_id', 'job_id', 'fresh'] as const;

type Selector = (typeof SELECTORS)[number];

const SELECTORS_BY_DATASET: Record<DatasetName, Selector[]> = {
  payments: ['from', 'to', 'fresh'],
  charges: ['from', 'to', 'fresh'],
  services: ['from', 'to', 'fresh'],
  segment: ['segment_id', 'fresh'],
  audit_bucket: ['bucket', 'scan_id'],
  job: ['job_id'],
};

/** An ignored argument would make the file pass for a narrower one. */
export function assertApplicableArguments(request: ExportRequest): void {
  const accepted = SELECTORS_BY_DATASET[request.dataset];
  const name = SELECTORS.find((selector) => request[selector] && !accepted.includes(selector));
  if (name)
    throw new ToolError(
      'invalid_input',
      `${name} does not apply to dataset=${request.dataset} (accepted: ${accepted.join(', ')})`,
    );
}

export function requireArgument<Name extends Selector>(
  request: ExportRequest,
  name: Name,
): NonNullable<ExportRequest[Name]> {
  const value = request[name];
  if (value === undefined)
    throw new ToolError('invalid_input', `dataset=${request.dataset} requires ${name}`);
  return value;
}

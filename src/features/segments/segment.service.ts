import { Injectable } from '@nestjs/common';
import { mapValues, omit } from 'es-toolkit';
import { Settings } from '../../settings/settings.js';
import { type ReadContext, toListing } from '../../toolkit/index.js';
import type { PageRequest } from '../../upstream/page.js';
import { assertValidFilter } from './filter/filter-rules.js';
import { ID_KEYS, type SegmentFilter } from './filter/segment-filter.js';
import { SegmentRepository } from './segment.repository.js';
import type { CreatedSegment, SegmentList, SegmentPage } from './segment.schema.js';
import { FilterEvaluator } from './selection/filter-evaluator.js';
import { LiveMemberResolver } from './selection/live-member-resolver.js';

const SAMPLE_SIZE = 5;
const ID_SAMPLE_SIZE = 20;

@Injectable()
export class SegmentService {
  constructor(
    private readonly settings: Settings,
    private readonly segments: SegmentRepository,
    private readonly liveMembers: LiveMemberResolver,
    private readonly filters: FilterEvaluator,
  ) {}

  /** Throws if any source fails, since a partial segment would pass for a whole one. */
  async createSegment(
    filter: SegmentFilter,
    context: ReadContext,
    { fresh = false } = {},
  ): Promise<CreatedSegment> {
    assertValidFilter(filter, this.settings.hasBackend('remna'));
    const hasOnlyIds = Object.values(omit(filter, ID_KEYS)).every((value) => value === undefined);
    const { members, unknownIds, asOf, nodeUsage } = hasOnlyIds
      ? await this.liveMembers.resolveMembers(filter)
      : await this.filters.evaluateFilter(filter, fresh, context);
    const segment = await this.segments.saveSegment(members, {
      filter: summarizeFilter(filter),
      as_of: asOf,
    });
    const unknownEntries = Object.entries(unknownIds)
      .filter(([, ids]) => ids.length > 0)
      .map(([key, ids]) => [key, { count: ids.length, sample: ids.slice(0, ID_SAMPLE_SIZE) }] as const);
    for (const [key, { count }] of unknownEntries)
      context.addWarning('unknown_ids', `${count} of filter.${key} were not found and are not members.`);
    return {
      ...omit(segment, ['filter']),
      sample: await this.segments.listMembers(segment, { limit: SAMPLE_SIZE }),
      node_usage: nodeUsage,
      ...(unknownEntries.length > 0 && { unknown_ids: Object.fromEntries(unknownEntries) }),
    };
  }

  async listSegments(pageRequest: PageRequest): Promise<SegmentList> {
    return { segments: toListing(await this.segments.listSegments(pageRequest), pageRequest) };
  }

  async readSegment(segmentId: string, pageRequest: PageRequest): Promise<SegmentPage> {
    const segment = await this.segments.getSegment(segmentId);
    const rows = await this.segments.listMembers(segment, pageRequest);
    return { ...segment, members: toListing({ rows, total: segment.count }, pageRequest) };
  }
}

/** Long lists of ids are replaced with their length, so that every page of a segment can show its filter. */
function summarizeFilter(filter: SegmentFilter): Record<string, unknown> {
  return mapValues(filter, (value) =>
    Array.isArray(value) && value.length > ID_SAMPLE_SIZE ? `${value.length} ids` : value,
  );
}

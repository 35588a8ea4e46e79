import { Injectable } from '@nestjs/common';
import { compact } from 'es-toolkit';
import type { SegmentMember } from '../../../jobs/segment-source.js';
import { parseBoundary, ReadContext, ToolError } from '../../../toolkit/index.js';
import { AbuseReportService } from '../../abuse/report/abuse-report.service.js';
import type { EvidenceKind } from '../../abuse/suspects/abuse-report.schema.js';
import type { SegmentFilter } from '../filter/segment-filter.js';
import { SegmentRepository } from '../segment.repository.js';
import { AuditBucketReader } from './audit-bucket-reader.js';
import { MemberSet } from './member-set.js';
import { NodeUsageService, type NodeUsers } from './node-usage.service.js';

export interface MemberSets {
  /** A member must be in each of these. */
  required: MemberSet[];
  excluded: MemberSet | undefined;
  /** When the stored sources among them were read. */
  readTimes: string[];
  nodeUsage: NodeUsers['precision'] | undefined;
}

/** Evaluates the filter keys whose source is not the read model. */
@Injectable()
export class MemberSetReader {
  constructor(
    private readonly segments: SegmentRepository,
    private readonly buckets: AuditBucketReader,
    private readonly nodeUsage: NodeUsageService,
    private readonly abuse: AbuseReportService,
  ) {}

  async readMemberSets(filter: SegmentFilter, zone: string): Promise<MemberSets> {
    const [inside, outside, bucket, usage, suspects] = await Promise.all([
      this.readSegment(filter, 'in_segment'),
      this.readSegment(filter, 'not_in_segment'),
      filter.audit_bucket && this.buckets.readBucket(filter.audit_bucket, filter.scan_id),
      this.findNodeUsers(filter, zone),
      filter.abuse_finding && this.listSuspects(filter.abuse_finding),
    ]);
    const required = compact([
      inside?.members,
      bucket?.rows.map(({ user_service_id, id }) => ({ user_service_id, remna_user_id: id })),
      usage?.users.map(({ userId }) => ({ remna_user_id: userId })),
      suspects,
    ]);
    // A client is excluded whole, so that another of their services cannot bring them back.
    const excluded = outside?.members.flatMap(({ shm_user_id, remna_user_id }) => [
      { shm_user_id },
      { remna_user_id },
    ]);
    return {
      required: required.map((references) => new MemberSet(references)),
      excluded: excluded && new MemberSet(excluded),
      readTimes: compact([inside?.asOf, outside?.asOf, bucket?.scannedAt]),
      nodeUsage: usage?.precision,
    };
  }

  private async readSegment(
    filter: SegmentFilter,
    key: 'in_segment' | 'not_in_segment',
  ): Promise<{ members: SegmentMember[]; asOf: string } | undefined> {
    if (filter[key] === undefined) return undefined;
    const segment = await this.segments.getSegment(filter[key], `filter.${key}`);
    return {
      members: await this.segments.listMembers(segment, { limit: segment.count }),
      asOf: segment.as_of,
    };
  }

  private async findNodeUsers(
    { used_node, used_from, used_to }: SegmentFilter,
    zone: string,
  ): Promise<NodeUsers | undefined> {
    if (used_node === undefined || used_from === undefined) return undefined;
    // A day in SHM's zone would span two of the panel's days, so a date without a time is the panel's own.
    const parseTime = (iso: string, side: 'start' | 'end'): Temporal.ZonedDateTime =>
      parseBoundary(iso, iso.includes('T') ? zone : 'UTC', side);
    const to = used_to === undefined ? undefined : parseTime(used_to, 'end');
    return this.nodeUsage.findNodeUsers(
      { node: used_node, from: parseTime(used_from, 'start'), to },
      'filter.used_',
    );
  }

  private async listSuspects(kind: EvidenceKind): Promise<Partial<SegmentMember>[]> {
    const context = new ReadContext();
    const findings = await this.abuse.listFindings(kind, context);
    const problems = [
      ...context.warnings.map(({ message }) => message),
      ...context.degraded.map(({ error }) => error),
    ];
    if (!findings || problems.length > 0) {
      throw new ToolError(
        'precondition_failed',
        `filter.abuse_finding=${kind} could not be checked completely`,
        {
          remedy: problems.join(' ') || 'The panel records nothing to check it by.',
        },
      );
    }
    return findings.map(({ subject }) => ({
      shm_user_id: subject.shm_user_id,
      remna_user_id: subject.account?.id,
    }));
  }
}

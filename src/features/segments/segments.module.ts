import { Global, Module } from '@nestjs/common';
import { SegmentSource } from '../../jobs/segment-source.js';
import { RemnaModule } from '../../remna/remna.module.js';
import { ShmModule } from '../../shm/shm.module.js';
import { AbuseModule } from '../abuse/abuse.module.js';
import { IdentityModule } from '../identity/identity.module.js';
import { ReconciliationModule } from '../reconciliation/reconciliation.module.js';
import { SegmentRepository } from './segment.repository.js';
import { SegmentService } from './segment.service.js';
import { AccountLinkReader } from './selection/account-link-reader.js';
import { FilterEvaluator } from './selection/filter-evaluator.js';
import { LiveMemberResolver } from './selection/live-member-resolver.js';
import { AuditBucketReader } from './sources/audit-bucket-reader.js';
import { MemberSetReader } from './sources/member-set-reader.js';
import { NodeUsageService } from './sources/node-usage.service.js';
import { SegmentCreateTool } from './tools/segment-create.tool.js';
import { SegmentReadTool } from './tools/segment-read.tool.js';

const EXPORTED_SERVICES = [
  AuditBucketReader,
  FilterEvaluator,
  LiveMemberResolver,
  NodeUsageService,
  SegmentRepository,
  SegmentService,
];

/** Global, because jobs inject `SegmentSource`. */
@Global()
@Module({
  imports: [ShmModule, RemnaModule, IdentityModule, ReconciliationModule, AbuseModule],
  providers: [
    { provide: SegmentSource, useExisting: SegmentRepository },
    ...EXPORTED_SERVICES,
    AccountLinkReader,
    MemberSetReader,
    SegmentCreateTool,
    SegmentReadTool,
  ],
  exports: [...EXPORTED_SERVICES, SegmentSource],
})
export class SegmentsModule {}

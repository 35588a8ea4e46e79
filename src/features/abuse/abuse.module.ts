import { Module } from '@nestjs/common';
import { RemnaModule } from '../../remna/remna.module.js';
import { ShmModule } from '../../shm/shm.module.js';
import { IdentityModule } from '../identity/identity.module.js';
import { GuardHookClient } from './api/guard-hook.client.js';
import { OutlierDetector } from './detectors/outlier.detector.js';
import { RepeatedTrialDetector } from './detectors/repeated-trial.detector.js';
import { SharedDeviceDetector } from './detectors/shared-device.detector.js';
import { TorrentDetector } from './detectors/torrent.detector.js';
import { AbuseReportService } from './report/abuse-report.service.js';
import { AccountOwnerService } from './suspects/account-owner.service.js';
import { AbuseReportTool } from './tools/abuse-report.tool.js';

@Module({
  imports: [ShmModule, RemnaModule, IdentityModule],
  providers: [
    AccountOwnerService,
    GuardHookClient,
    OutlierDetector,
    RepeatedTrialDetector,
    SharedDeviceDetector,
    TorrentDetector,
    AbuseReportService,
    AbuseReportTool,
  ],
  exports: [AbuseReportService],
})
export class AbuseModule {}

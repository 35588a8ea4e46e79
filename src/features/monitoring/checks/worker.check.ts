import { Injectable } from '@nestjs/common';
import {
  WORKER_DOWN_MESSAGE,
  WORKER_DOWN_REMEDY,
  WorkerHealthService,
} from '../../../remna/domain/connectivity/worker-health.service.js';
import type { Finding } from '../finding.js';
import type { Check, CheckContext } from './check.js';

@Injectable()
export class WorkerCheck implements Check {
  readonly name = 'panelWorker';
  readonly backends = ['remna'] as const;
  readonly cadence = 'light';

  constructor(private readonly workerHealth: WorkerHealthService) {}

  async listFindings(context: CheckContext): Promise<Finding[]> {
    const worker = await this.workerHealth.readState(context);
    if (worker === 'unchecked') context.markUndetermined();
    return [
      {
        severity: 'critical',
        kind: 'panel_worker_down',
        resource: { id: 'panel:worker', name: "The panel's worker" },
        summary: `${WORKER_DOWN_MESSAGE} ${WORKER_DOWN_REMEDY}`,
        count: Number(worker === 'down'),
        examples: [],
        calls: [],
      },
    ];
  }
}

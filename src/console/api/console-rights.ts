import { Injectable } from '@nestjs/common';
import type { RemoteCaller } from '../../http/auth/remote-caller.js';
import { ToolAccess } from '../../toolkit/tool-access.js';

export type Rights = Record<
  | 'approve'
  | 'jobs'
  | 'controlJobs'
  | 'incidents'
  | 'updateIncidents'
  | 'nodes'
  | 'caps'
  | 'reports'
  | 'exports',
  boolean
>;

/** A caller sees in the console what it could read through a tool, or needs as an approver. */
@Injectable()
export class ConsoleRights {
  constructor(private readonly access: ToolAccess) {}

  getRights(caller: RemoteCaller): Rights {
    const mayCall = (tool: string): boolean =>
      caller.profile === 'human' && this.access.isAllowed(caller, tool);
    const { mayApprove } = caller;
    return {
      approve: mayApprove,
      jobs: mayApprove || mayCall('job_status'),
      controlJobs: mayCall('job_control'),
      incidents: mayCall('incident_list'),
      updateIncidents: mayCall('incident_update'),
      nodes: mayCall('infra_map'),
      caps: mayApprove || mayCall('ops_audit'),
      reports: mayCall('business_report'),
      exports: mayCall('report_export'),
    };
  }
}

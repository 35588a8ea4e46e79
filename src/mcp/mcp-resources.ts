import { Injectable } from '@nestjs/common';
import { VERDICTS } from '../features/provisioning/diagnosis/verdicts.js';
import { VERIFICATION_OUTCOMES } from '../plan/draft.js';
import { createExcerpt } from '../redaction/visible-text.js';
import { Settings } from '../settings/settings.js';
import type { Caller } from '../toolkit/caller.js';
import { FAILURE_MEANINGS } from '../toolkit/failure-codes.js';
import { ToolExecutor } from '../toolkit/tool-executor.js';
import { REMEDIES } from '../upstream/upstream-error.js';
import { ProtocolError } from './protocol-error.js';

const mimeType = 'application/json';

const RESOURCES = [
  {
    uri: 'hq://codes',
    name: 'codes',
    description: 'What each verdict, failure, degraded reason and write outcome means',
    mimeType,
  },
  {
    uri: 'hq://installation',
    name: 'installation',
    description: 'Mode, caps, approval policy, and the state of each backend',
    mimeType,
  },
];

export type ResourceContents = { contents: [{ uri: string; mimeType: string; text: string }] };

/** MCP resources. Bots get none, because they contain remedies and settings. */
@Injectable()
export class McpResources {
  constructor(
    private readonly settings: Settings,
    private readonly executor: ToolExecutor,
  ) {}

  listResources(caller: Caller): { resources: typeof RESOURCES } {
    return { resources: caller.profile === 'human' ? RESOURCES : [] };
  }

  /** `notFoundCode` depends on the protocol revision. */
  async readResource(caller: Caller, uri: string, notFoundCode: number): Promise<ResourceContents> {
    if (!this.listResources(caller).resources.some((resource) => resource.uri === uri))
      throw new ProtocolError(notFoundCode, `Resource ${createExcerpt(uri, 64)} not found`, { uri });
    const content = uri === 'hq://codes' ? describeCodes() : await this.describeInstallation(caller);
    return { contents: [{ uri, mimeType, text: JSON.stringify(content) }] };
  }

  private async describeInstallation(caller: Caller): Promise<object> {
    const { values, backends } = this.settings;
    const caps = Object.fromEntries(
      Object.entries(values).filter(([name]) => name.startsWith('HQ_MCP_MAX_')),
    );
    const probe = await this.executor.executeCall(caller, 'platform_probe', {});
    return {
      mode: caller.mode,
      backends,
      approval: values.HQ_MCP_APPROVAL,
      caps,
      ownCaps: caller.caps,
      state: probe.ok ? probe.data : null,
    };
  }
}

function describeCodes(): object {
  return {
    verdicts: VERDICTS,
    failures: FAILURE_MEANINGS,
    degradedReasons: REMEDIES,
    writeOutcomes: VERIFICATION_OUTCOMES,
  };
}

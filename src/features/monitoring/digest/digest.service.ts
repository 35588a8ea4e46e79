import { Injectable } from '@nestjs/common';
import { sortBy, sumBy } from 'es-toolkit';
import { CHECK_SKIPPED } from '../../../remna/domain/connectivity/optional-check.js';
import type { ReadContext } from '../../../toolkit/index.js';
import { type CheckResult, CheckRunner } from '../checks/check-runner.js';
import type { CheckOptions } from '../checks/check.js';
import { type Finding, getSeverityRank, MAX_EXAMPLES } from '../finding.js';
import type { Digest } from './digest.schema.js';

type ToolFilter = (tool: string) => boolean;

@Injectable()
export class DigestService {
  constructor(private readonly checks: CheckRunner) {}

  /** Each item's `next` is its first call whose tool passes `isToolAllowed`. */
  async buildDigest(options: CheckOptions, isToolAllowed: ToolFilter, context: ReadContext): Promise<Digest> {
    const results = await this.checks.runChecks(options);
    for (const { context: checkContext } of results) context.mergeContext(checkContext);
    const findings = sortBy(
      results.flatMap((result) => result.findings),
      [getSeverityRank],
    );
    const items = [...Map.groupBy(findings, ({ kind }) => kind).values()].map((group) =>
      toDigestItem(group, isToolAllowed),
    );
    // A partly read source adds a warning instead of a degraded entry.
    const complete =
      context.degraded.length === 0 && context.warnings.every(({ code }) => code === CHECK_SKIPPED);
    return {
      status: items.length > 0 ? 'needs_attention' : complete ? 'ok' : 'unknown',
      complete,
      as_of: results.flatMap((result) => result.context.asOf ?? []).toSorted()[0] ?? null,
      items,
      checked: Object.fromEntries(results.map(({ name, status }) => [name, status])),
      unchecked: results.filter((result) => !hasRunFully(result)).map(({ name }) => name),
    };
  }
}

function hasRunFully({ status, context }: CheckResult): boolean {
  return status === 'read' && context.warnings.length === 0 && !context.isAllUndetermined;
}

/** `findings` are of one kind. */
function toDigestItem(findings: Finding[], isToolAllowed: ToolFilter): Digest['items'][number] {
  const [{ severity, kind, summary, calls }, ...others] = findings as [Finding, ...Finding[]];
  return {
    severity,
    kind,
    summary: others.length > 0 ? `${summary} The same holds for ${others.length} more.` : summary,
    count: sumBy(findings, ({ count }) => count),
    examples: findings.flatMap(({ examples }) => examples).slice(0, MAX_EXAMPLES),
    next: calls.find(({ tool }) => isToolAllowed(tool)) ?? null,
  };
}

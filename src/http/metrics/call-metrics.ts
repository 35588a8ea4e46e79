import { Injectable, type OnModuleInit } from '@nestjs/common';
import { groupBy, mapValues, sumBy } from 'es-toolkit';
import { Counter, Histogram, Registry } from 'prom-client';
import type { Caller } from '../../toolkit/caller.js';
import { ToolAccess } from '../../toolkit/tool-access.js';
import type { ErrorCode } from '../../toolkit/tool-error.js';
import { type FinishedCall, ToolExecutor } from '../../toolkit/tool-executor.js';

export const DURATION_BUCKETS_SECONDS = [0.01, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60];
/** The label for unregistered tool names, which would otherwise let a caller create unbounded series. */
const UNKNOWN_TOOL = '__unknown__';
const WRITE_OUTCOMES = ['planned', 'verified', 'accepted', 'partial', 'not_applied', 'unknown'];

type Series = {
  labels: { tool?: string | number; caller?: string | number; outcome?: string | number };
  value: number;
};

@Injectable()
export class CallMetrics implements OnModuleInit {
  private readonly calls: Counter<'tool' | 'caller' | 'outcome'>;
  private readonly durations: Histogram<'tool'>;
  private readonly plans: Counter<'outcome'>;

  constructor(
    registry: Registry,
    private readonly executor: ToolExecutor,
    private readonly tools: ToolAccess,
  ) {
    const registers = [registry];
    this.calls = new Counter({
      name: 'hq_mcp_calls_total',
      help: 'Tool calls, refused ones included.',
      labelNames: ['tool', 'caller', 'outcome'],
      registers,
    });
    this.durations = new Histogram({
      name: 'hq_mcp_call_duration_seconds',
      help: 'Duration of tool calls.',
      labelNames: ['tool'],
      buckets: DURATION_BUCKETS_SECONDS,
      registers,
    });
    this.plans = new Counter({
      name: 'hq_mcp_plans_total',
      help: 'Plans created, and applied plans by verification outcome.',
      labelNames: ['outcome'],
      registers,
    });
    // increase() cannot see the first event of a series that did not exist before it.
    for (const outcome of WRITE_OUTCOMES) this.plans.inc({ outcome }, 0);
  }

  onModuleInit(): void {
    this.executor.addObserver((finished) => this.recordCall(finished));
  }

  /** Public for calls that are rejected before they reach the executor. */
  countCall(caller: Caller, tool: unknown, outcome: ErrorCode | 'ok'): void {
    const isKnown = typeof tool === 'string' && this.tools.getHandler(tool);
    this.calls.inc({ tool: isKnown ? tool : UNKNOWN_TOOL, caller: caller.name, outcome });
  }

  async getSummary(): Promise<object> {
    const { values } = await this.calls.get();
    const sumByLabel = (label: 'tool' | 'caller'): object =>
      mapValues(
        groupBy(values, ({ labels }) => String(labels[label])),
        sumOutcomes,
      );
    return { totals: sumOutcomes(values), byTool: sumByLabel('tool'), byClient: sumByLabel('caller') };
  }

  private recordCall({ caller, call, outcome, ms }: FinishedCall): void {
    this.countCall(caller, call?.tool.name, outcome.ok ? 'ok' : outcome.error.code);
    if (call) this.durations.observe({ tool: call.tool.name }, ms / 1000);
    if (!outcome.ok || call?.tool.access !== 'rw') return;
    const { status, verification } = outcome.data as { status?: unknown; verification?: { outcome: string } };
    const step = status === 'plan' ? 'planned' : verification?.outcome;
    if (step) this.plans.inc({ outcome: step });
  }
}

function sumOutcomes(series: Series[]): Record<string, number> {
  const sumOutcome = (outcome: string): number =>
    sumBy(series, ({ labels, value }) => (labels.outcome === outcome ? value : 0));
  const calls = sumBy(series, ({ value }) => value);
  const [ok, notFound, invalidInput, budget] = [
    sumOutcome('ok'),
    sumOutcome('not_found'),
    sumOutcome('invalid_input'),
    sumOutcome('budget'),
  ];
  return { calls, ok, notFound, invalidInput, budget, failed: calls - ok - notFound - invalidInput - budget };
}

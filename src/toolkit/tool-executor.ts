import { setImmediate } from 'node:timers/promises';
import { Injectable, Logger, type OnModuleInit } from '@nestjs/common';
import { DiscoveryService, ExternalContextCreator } from '@nestjs/core';
import { once } from 'es-toolkit';
import { Redactor } from '../redaction/redactor.js';
import { Settings } from '../settings/settings.js';
import { CallScope } from '../upstream/call-scope.js';
import { decodeArguments } from './arguments/decode-arguments.js';
import { getAudience } from './audience.js';
import type { Caller } from './caller.js';
import { checkPatterns } from './catalogue-check.js';
import { ToolAccess } from './tool-access.js';
import { type CallOptions, ToolCall } from './tool-call.js';
import { wrapWithEnhancers } from './wrap-with-enhancers.js';
import { toToolError, type ErrorCode } from './tool-error.js';
import { ToolPipeline } from './tool-pipeline.js';
import { ToolSource } from './tool.decorator.js';

export interface Failure {
  code: ErrorCode;
  message: string;
  retryAfterMs?: number;
}

export type Outcome =
  | { ok: true; data: Record<string, unknown>; redaction: ToolCall['redaction'] }
  | { ok: false; error: Failure };

export interface FinishedCall {
  caller: Caller;
  /** Undefined when no tool has the name. */
  call: ToolCall | undefined;
  args: unknown;
  outcome: Outcome;
  ms: number;
}

type Observer = (finished: FinishedCall) => void | Promise<void>;

/** Upstream reads time out before the call does, so that the tool can return a partial result. */
const READ_TIMEOUT_FRACTION = 0.95;

/** Executes tool calls for every transport. */
@Injectable()
export class ToolExecutor implements OnModuleInit {
  private readonly logger = new Logger(ToolExecutor.name);
  private readonly guarded = once(() => wrapWithEnhancers(this.contexts, this.pipeline));
  private readonly observers: Observer[] = [];
  private readonly inFlight = new Set<Promise<Outcome>>();

  constructor(
    private readonly discovery: DiscoveryService,
    private readonly contexts: ExternalContextCreator,
    private readonly pipeline: ToolPipeline,
    private readonly access: ToolAccess,
    private readonly redactor: Redactor,
    private readonly settings: Settings,
  ) {}

  onModuleInit(): void {
    for (const provider of this.discovery.getProviders({ metadataKey: ToolSource.KEY })) {
      const getTools = this.discovery.getMetadataByDecorator(ToolSource, provider);
      for (const { spec, handler } of getTools?.(provider.instance as never) ?? [])
        this.access.registerTool(spec, handler);
    }
    checkPatterns(this.settings, this.access.all);
  }

  /** `observer` runs after every call, before the result is returned, and must not throw. */
  addObserver(observer: Observer): void {
    this.observers.push(observer);
  }

  /** Never throws. */
  async executeCall(
    caller: Caller,
    name: string,
    args: unknown,
    options: CallOptions = {},
  ): Promise<Outcome> {
    const running = this.executeAndNotify(caller, name, args ?? {}, options);
    this.inFlight.add(running);
    return running.finally(() => this.inFlight.delete(running));
  }

  /** Runs `call` as the tool `name`, under that tool's guards and validation. */
  async delegateCall(call: ToolCall, name: string, args: unknown): Promise<object> {
    const inner = call.createDelegatedCall(this.access.getSpec(name));
    try {
      return await this.runPipeline(inner, decodeArguments(inner.tool, args));
    } finally {
      call.mergeDelegatedCall(inner);
    }
  }

  /** Maps and redacts an error. This is not an interceptor, because a guard's error bypasses interceptors. */
  toFailedOutcome(error: unknown, caller: Caller): Outcome {
    const { code, message, extras } = toToolError(error);
    const audience = getAudience(caller);
    const text =
      audience.internal && extras.remedy ? `${message.replace(/\.$/, '')}. ${extras.remedy}` : message;
    return {
      ok: false,
      error: { code, message: this.redactor.redactText(text, audience), retryAfterMs: extras.retryAfterMs },
    };
  }

  /** Resolves once no call is running and the last result has been passed to its transport. */
  async waitUntilIdle(): Promise<void> {
    do {
      await Promise.all(this.inFlight);
      await setImmediate();
    } while (this.inFlight.size > 0);
  }

  private async executeAndNotify(
    caller: Caller,
    name: string,
    rawArgs: unknown,
    options: CallOptions,
  ): Promise<Outcome> {
    const started = performance.now();
    const timeoutMs = this.settings.values.HQ_MCP_CALL_TIMEOUT_MS * READ_TIMEOUT_FRACTION;
    let call: ToolCall | undefined;
    let args = rawArgs;
    let outcome: Outcome;
    try {
      const createdCall = (call = new ToolCall(this.access.getSpec(name), caller, options));
      args = decodeArguments(createdCall.tool, rawArgs);
      const data = await CallScope.runInScope({ timeoutMs, signal: options.signal }, () =>
        this.runPipeline(createdCall, args),
      );
      outcome = { ok: true, data, redaction: call.redaction };
    } catch (error) {
      outcome = this.toFailedOutcome(error, caller);
    }

    const ms = Math.round(performance.now() - started);
    for (const observer of this.observers) await observer({ caller, call, args, outcome, ms });
    // Arguments are left out: they hold customers' identifiers, and sometimes secrets.
    const code = outcome.ok ? 'ok' : outcome.error.code;
    this.logger.log({
      msg: 'call',
      tool: call?.tool.name ?? null,
      caller: caller.name,
      request_id: caller.requestId,
      outcome: code,
      ms,
    });
    return outcome;
  }

  private runPipeline(call: ToolCall, args: unknown): Promise<Record<string, unknown>> {
    return this.guarded()(args, call) as Promise<Record<string, unknown>>;
  }
}

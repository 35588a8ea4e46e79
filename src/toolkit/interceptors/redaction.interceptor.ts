import { Injectable } from '@nestjs/common';
import { Redactor } from '../../redaction/redactor.js';
import { getAudience } from '../audience.js';
import { visitMarkedValues } from '../output/output-marks.js';
import type { ToolCall } from '../tool-call.js';
import { type Result, ResultInterceptor } from './result.interceptor.js';

@Injectable()
export class RedactionInterceptor extends ResultInterceptor {
  constructor(private readonly redactor: Redactor) {
    super();
  }

  protected rewriteResult(result: Result, call: ToolCall): Result {
    const audience = getAudience(call.caller);
    const redacted = this.redactor.redactValue(result, audience, call.redaction) as Result;
    if (audience.personal) return redacted;
    visitMarkedValues(call.tool.output, redacted, 'x-personal', (holder, key) => {
      if (holder[key] === audience.marker || typeof holder[key] === 'boolean') return;
      holder[key] = audience.marker;
      call.redaction.forbiddenKeys++;
    });
    return redacted;
  }
}

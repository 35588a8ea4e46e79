import { Injectable } from '@nestjs/common';
import { isPossiblyInFlight } from '../../../plan/plan.js';
import { AttemptRepository } from '../../../plan/storage/attempt.repository.js';
import type { Finding } from '../finding.js';
import type { Check } from './check.js';

@Injectable()
export class AttemptCheck implements Check {
  readonly name = 'attempts';
  readonly backends = [];
  readonly cadence = 'light';

  constructor(private readonly attempts: AttemptRepository) {}

  async listFindings(): Promise<Finding[]> {
    const unclosed = (await this.attempts.listUnsettledAttempts()).filter(
      (each) => !isPossiblyInFlight(each),
    );
    return [
      {
        severity: 'warning',
        kind: 'attempts_unclosed',
        resource: { id: 'journal:attempts', name: 'Unclosed attempts' },
        summary: `${unclosed.length} writes have no known outcome. A person closes each with hq-mcp settle.`,
        count: unclosed.length,
        examples: unclosed.map(({ planId, tool, startedAt }) => ({
          plan_id: planId,
          tool,
          started_at: startedAt,
        })),
        calls: [{ tool: 'ops_audit', arguments: {}, why: 'See what each backend shows now' }],
      },
    ];
  }
}

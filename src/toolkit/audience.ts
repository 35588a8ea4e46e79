import type { Audience } from '../redaction/redactor.js';
import { REDACTED } from '../redaction/secret-patterns.js';
import type { Caller } from './caller.js';

/** REST feeds programs that talk to customers, so it carries personal data only to a caller given that right. */
export function getAudience({ profile, transport, personalDataOverRest = false }: Caller): Audience {
  return {
    personal: profile === 'human' && (transport !== 'rest' || personalDataOverRest),
    internal: profile === 'human',
    marker: transport === 'rest' ? '<forbidden:bot>' : REDACTED,
  };
}

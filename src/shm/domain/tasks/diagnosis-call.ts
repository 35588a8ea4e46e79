import type { NextCall } from '../../../toolkit/index.js';

export function createDiagnosisCall(subject: {
  user_id: number | null;
  user_service_id: number | null;
}): NextCall {
  return {
    tool: 'provisioning_diagnose',
    arguments: { shm_user_id: subject.user_id, user_service_id: subject.user_service_id },
    why: 'What this service waits for.',
  };
}

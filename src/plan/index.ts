/** The public API for write tools. */
export { computeDiff, classifyReplacement } from './plan-assessment.js';
export { DeclinedWriteError } from './apply/declined-write-error.js';
export type { Attempt, ChangedDocument, DiffRow, Draft, VerificationResult } from './draft.js';
export { buildEffects, type EffectDescriptions } from './policy/build-effects.js';
export { OperationCapGuard } from './policy/cap.guards.js';
export {
  type AccessChange,
  type Effect,
  type Effects,
  NO_EFFECTS,
  type PaymentStatus,
  type Subject,
  type ValueMovement,
} from './policy/effects.js';
export { WriteInput, WriteTool } from './write-tool.js';
export { WRITE_OUTPUT, type WriteOutput } from './write-output.js';

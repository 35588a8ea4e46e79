import type { Compensation, SequenceStep, StepDecision } from '../../../jobs/sequences/sequence.js';
import type { EffectDescriptions } from '../../../plan/index.js';

export type Lookup<Resource> = () => Promise<Resource | undefined>;

export interface StepGroup {
  steps: SequenceStep[];
  compensations: Compensation[];
}

export const NOT_NEEDED: StepDecision = { skip: 'not_needed' };
export const ABSENT: StepDecision = { done: 'absent' };

export function describeDeletion(irreversible: string): EffectDescriptions {
  return { irreversible, infrastructureDisrupted: 'What is deleted stops serving.' };
}

export function toCompensation(step: SequenceStep, compensates: SequenceStep[]): Compensation {
  return { ...step, compensates };
}

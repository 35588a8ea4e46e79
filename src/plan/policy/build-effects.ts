import { type Effects, NO_EFFECTS, type Subject } from './effects.js';

type RiskKind = Exclude<
  keyof Effects,
  'accessRemoved' | 'accessRestored' | 'valueMoved' | 'monthlyCost' | 'messageSent'
>;

/** The descriptions of a write's effects on one subject, by kind. `{}` is a routine change. */
export type EffectDescriptions = Partial<Record<RiskKind, string>>;

export interface SubjectEffects {
  subject: Subject;
  descriptions: EffectDescriptions[];
}

/** For a write that moves no value and changes no single account's access. */
export function buildEffects(...entries: SubjectEffects[]): Effects {
  const effects = structuredClone<Effects>(NO_EFFECTS);
  for (const { subject, descriptions } of entries)
    for (const [kind, description] of descriptions.flatMap((each) => Object.entries(each)))
      effects[kind as RiskKind].push({ subject, description });
  return effects;
}

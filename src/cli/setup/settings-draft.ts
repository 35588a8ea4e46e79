import { omit, pickBy } from 'es-toolkit';
import type { Environment } from '../../settings/environment.js';
import { Settings } from '../../settings/settings.js';
import type { Backend, VariableName } from '../../settings/variables.js';
import { BACKENDS, listBackendVariables } from '../placeholder-backends.js';
import type { VariableChanges } from './settings-file.js';

/** The saved and exported variables, with the unsaved changes that the prompts have made. */
export class SettingsDraft {
  readonly changes: VariableChanges = {};
  private readonly exported: Environment;

  constructor(
    readonly saved: Environment,
    processEnv: Environment,
  ) {
    this.exported = pickBy(processEnv, (value) => Boolean(value?.trim()));
  }

  get env(): Environment {
    return { ...this.saved, ...this.exported, ...this.changes };
  }

  /** Returns the value that an empty answer keeps. */
  getCurrentValue(name: string): string | undefined {
    return name in this.changes ? this.changes[name] : this.saved[name] || this.exported[name];
  }

  keepValue(name: VariableName): void {
    for (const variable of [name, `${name}_FILE`]) this.changes[variable] = this.getCurrentValue(variable);
  }

  setValue(name: VariableName, value: string | undefined): void {
    Object.assign(this.changes, { [name]: value, [`${name}_FILE`]: undefined });
  }

  /** Discards the changes made since `changes` was copied. */
  restoreChanges(changes: VariableChanges): void {
    for (const name of Object.keys(this.changes)) delete this.changes[name];
    Object.assign(this.changes, changes);
  }

  /** Builds settings with only `backends`, so that one backend can be tested before the next is configured. */
  buildSettings(backends: readonly Backend[], overrides: Environment = {}): Settings {
    const excludedVariables = BACKENDS.filter((backend) => !backends.includes(backend)).flatMap(
      listBackendVariables,
    );
    return Settings.parseEnvironment({
      ...omit(this.env, excludedVariables),
      ...overrides,
      LOG_LEVEL: 'error',
    });
  }

  /** The changed variables that the process environment overrides with another value. */
  get overriddenVariables(): string[] {
    return Object.keys(this.changes).filter(
      (name) => name in this.exported && this.exported[name] !== this.changes[name],
    );
  }
}

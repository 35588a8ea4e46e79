export interface SettingsProblem {
  variable: string;
  /** What is expected. Never the value, which may be a secret. */
  expected: string;
}

export class SettingsError extends Error {
  constructor(readonly problems: readonly SettingsProblem[]) {
    super(problems.map(({ variable, expected }) => `${variable}: ${expected}`).join('\n'));
  }

  static createForVariable(variable: string, expected: string): SettingsError {
    return new SettingsError([{ variable, expected }]);
  }
}

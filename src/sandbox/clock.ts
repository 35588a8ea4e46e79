/** The simulators' time source. It starts at `startedAt` (epoch ms) and then runs at the system clock's rate. */
export class SandboxClock {
  readonly startedAt: number;
  private offsetMs: number;

  constructor(startTime?: Date) {
    const systemTimeMs = Date.now();
    this.startedAt = startTime?.getTime() ?? systemTimeMs;
    this.offsetMs = this.startedAt - systemTimeMs;
  }

  now(): number {
    return Date.now() + this.offsetMs;
  }

  advanceTime(milliseconds: number): void {
    this.offsetMs += milliseconds;
  }
}

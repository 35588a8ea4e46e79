/** Rolls back the writes of a `dry_run` request. Consumed ids are not restored, as in MySQL. */
export class UndoLog {
  private steps: (() => void)[] | undefined;

  recordUndo(undo: () => void): void {
    this.steps?.push(undo);
  }

  /** Does not roll back if `work` throws, because SHM does not roll back a failed request. */
  runAndRollBack<Result>(work: () => Result): Result {
    const steps: (() => void)[] = [];
    this.steps = steps;
    let result: Result;
    try {
      result = work();
    } finally {
      this.steps = undefined;
    }
    for (const undo of steps.reverse()) undo();
    return result;
  }
}

/** Rows that belong to a user and are deleted with the user. */
export class UserRows<Row extends { userId: number }> {
  private readonly rowsByUser = new Map<number, Row[]>();

  listByUser(userId: number): readonly Row[] {
    return this.rowsByUser.get(userId) ?? [];
  }

  listRows(): Row[] {
    return [...this.rowsByUser.values()].flat();
  }

  removeByUser(userId: number): void {
    this.rowsByUser.delete(userId);
  }

  /** Keeps the newest `maxRows` rows of each user, newest first. */
  protected insertRow(row: Row, maxRows = Infinity): void {
    this.rowsByUser.set(row.userId, [row, ...this.listByUser(row.userId)].slice(0, maxRows));
  }
}

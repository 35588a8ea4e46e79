/** A small seeded generator (mulberry32): the same seed always gives the same business. */
export class Random {
  constructor(private state: number) {}

  generateFraction(): number {
    this.state = (this.state + 0x6d2b79f5) | 0;
    let mixed = Math.imul(this.state ^ (this.state >>> 15), this.state | 1);
    mixed ^= mixed + Math.imul(mixed ^ (mixed >>> 7), mixed | 61);
    return ((mixed ^ (mixed >>> 14)) >>> 0) / 2 ** 32;
  }

  generateBoolean(probability: number): boolean {
    return this.generateFraction() < probability;
  }

  /** Both bounds are included. */
  generateInteger(min: number, max: number): number {
    return Math.floor(min + this.generateFraction() * (max - min + 1));
  }

  pickItem<Item>(items: readonly [Item, ...Item[]]): Item {
    return items[this.generateInteger(0, items.length - 1)] ?? items[0];
  }
}

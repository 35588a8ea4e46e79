/** An expected failure. The CLI prints its message without a stack trace, and exits with status 1. */
export class CommandError extends Error {}

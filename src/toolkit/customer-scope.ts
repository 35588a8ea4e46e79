/** The customer that a bot's code supplies. Its model cannot set this. */
export interface CustomerClaim {
  clientId?: unknown;
  telegramId?: unknown;
}

export interface Customer {
  /** Undefined on an installation without SHM. */
  clientId: number | undefined;
  listPanelUserIds(): Promise<number[]>;
}

/** An injection token that the identity feature provides, since ownership spans both systems. */
export abstract class CustomerDirectory {
  /** Undefined unless the ids lead to exactly one customer. */
  abstract findCustomer(ids: { clientId?: number; telegramId?: number }): Promise<Customer | undefined>;
}

/**
 * Scopes a bot's tool to one customer. Each entry names an argument, which the guard checks, or injects when it
 * is omitted. When `call.customer` is set, the tool itself must omit any other data about other customers, such
 * as a ranking.
 */
export interface CustomerScope<Argument extends string = string> {
  /** Holds an SHM client id. */
  client?: Argument;
  /** Holds a panel user id. Filled in only when there is no `client`. */
  panelUser?: Argument;
  /** Holds free text, which the tool matches against `call.customer` alone. */
  search?: Argument[];
  /** Would widen the call beyond one customer. */
  refuses?: Argument[];
}

export type BotAccess<Argument extends string = string> = 'concerns-no-customer' | CustomerScope<Argument>;

/** The arguments that the guard injects for a customer-scoped bot. */
export function listInjectedArguments({ client, panelUser, search = [] }: CustomerScope): string[] {
  return [client ?? panelUser ?? search[0]].filter((name) => name !== undefined);
}

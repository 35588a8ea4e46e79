import * as z from 'zod';

export const READABLE_COLUMNS = z.array(
  z.object({
    schema: z.string(),
    table: z.string(),
    column: z.string(),
    /** Stored in a table of the application's schema. A view or a generated column can expose a secret under a safe name. */
    plain: z.coerce.boolean(),
  }),
);

export interface RolePrivileges {
  columns: z.output<typeof READABLE_COLUMNS>;
  /** Every privilege other than reading a column. Any one of them fails the role check. */
  otherPrivileges: string[];
}

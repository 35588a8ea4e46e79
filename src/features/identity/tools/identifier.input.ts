import { Arg, argType } from '../../../toolkit/index.js';

export class IdentifierInput {
  @Arg(argType.text(), {
    description: 'Client id, email, login, Telegram id or name, phone, panel name or subscription link',
  })
  query!: string;
}

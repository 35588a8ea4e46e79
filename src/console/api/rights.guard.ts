import { type CanActivate, type ExecutionContext, ForbiddenException, Injectable } from '@nestjs/common';
import { Reflector } from '@nestjs/core';
import { getRequestCaller } from '../../http/auth/http-caller.decorator.js';
import { ConsoleRights, type Rights } from './console-rights.js';

export const RequiresRight = Reflector.createDecorator<keyof Rights>();

@Injectable()
export class RightsGuard implements CanActivate {
  constructor(
    private readonly reflector: Reflector,
    private readonly rights: ConsoleRights,
  ) {}

  canActivate(context: ExecutionContext): boolean {
    const right = this.reflector.getAllAndOverride(RequiresRight, [context.getHandler(), context.getClass()]);
    if (this.rights.getRights(getRequestCaller(context.switchToHttp().getResponse()))[right]) return true;
    throw new ForbiddenException(`this route requires the console right "${right}"`);
  }
}

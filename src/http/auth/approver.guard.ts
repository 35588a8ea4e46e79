import { type CanActivate, type ExecutionContext, ForbiddenException, Injectable } from '@nestjs/common';
import { getRequestCaller } from './http-caller.decorator.js';

@Injectable()
export class ApproverGuard implements CanActivate {
  canActivate(context: ExecutionContext): boolean {
    if (getRequestCaller(context.switchToHttp().getResponse()).mayApprove) return true;
    throw new ForbiddenException('this route requires may_approve in the callers file, and HQ_MCP_MODE=rw');
  }
}

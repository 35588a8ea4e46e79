import { Arg, argType } from '../toolkit/index.js';

/** Declares a tool's `fresh = false` argument, which it passes to `ReadModel.runQuery`. */
export function FreshArg(): PropertyDecorator {
  return Arg(argType.boolean, { description: 'Reload the data first' });
}

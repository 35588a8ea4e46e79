// standardwebhooks is CommonJS, and in the bundle a dynamic import of that has no named exports. This module's has.
export { Webhook } from 'standardwebhooks';

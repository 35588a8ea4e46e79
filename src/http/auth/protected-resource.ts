import { Injectable } from '@nestjs/common';
import { Settings } from '../../settings/settings.js';
import { CallerDirectory } from './caller-directory.js';
import type { AuthenticationException } from './authentication.exception.js';

export const METADATA_PATH = '.well-known/oauth-protected-resource';

/** OAuth protected resource metadata (RFC 9728), from which an MCP client discovers the issuer. */
@Injectable()
export class ProtectedResource {
  constructor(
    private readonly directory: CallerDirectory,
    private readonly settings: Settings,
  ) {}

  get metadata(): object | undefined {
    const config = this.directory.oidc?.config;
    return (
      config && {
        resource: `${this.settings.values.HQ_MCP_PUBLIC_URL}/mcp`,
        resource_name: 'hq-mcp',
        authorization_servers: [config.issuer],
        scopes_supported: config.scopes,
        bearer_methods_supported: ['header'],
      }
    );
  }

  /** Returns the value of the `WWW-Authenticate` header. */
  buildChallenge({ reason }: AuthenticationException): string {
    const config = this.directory.oidc?.config;
    if (!config) return 'Bearer';
    const parameters = Object.entries({
      error: reason,
      scope: config.scopes?.join(' '),
      resource_metadata: `${this.settings.values.HQ_MCP_PUBLIC_URL}/${METADATA_PATH}/mcp`,
    });
    return `Bearer ${parameters.flatMap(([name, value]) => (value ? `${name}="${value}"` : [])).join(', ')}`;
  }
}

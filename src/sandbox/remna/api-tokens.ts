export interface RouteScope {
  resource: string;
  endpoint: string;
  kind: 'read' | 'write';
}

export class ApiTokens {
  // A revoked token is kept with no scopes, because the panel responds 403 to it, not 401.
  private readonly scopesByToken = new Map<string, readonly string[]>();

  issueToken(scopes: readonly string[]): string {
    const token = `EXAMPLE-panel-token-${this.scopesByToken.size + 1}`;
    this.scopesByToken.set(token, scopes);
    return token;
  }

  revokeToken(token: string): void {
    if (this.wasIssued(token)) this.scopesByToken.set(token, []);
  }

  wasIssued(token: string): boolean {
    return this.scopesByToken.has(token);
  }

  hasScope(token: string, { resource, endpoint, kind }: RouteScope): boolean {
    const acceptedScopes = ['*', `${resource}:*`, `${resource}:${kind}`, `${resource}:${endpoint}`];
    return (this.scopesByToken.get(token) ?? []).some((scope) => acceptedScopes.includes(scope));
  }
}

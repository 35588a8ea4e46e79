/** Whether each kind of evidence means that a category's services get a panel account. Null is unknown. */
const EXPECTS_ACCOUNT = {
  listed_as_panel: true,
  listed_as_other: false,
  accounts_exist: true,
  template_calls_panel: true,
  template_for_other_vpn: false,
  stored_configs: false,
  links_of_other_panel: false,
  stored_links: null,
  named_vpn: true,
  no_create_event: false,
  inconclusive: null,
} as const;

export type CategoryEvidence = keyof typeof EXPECTS_ACCOUNT;

/** Which tariff categories get panel accounts. A category without evidence is `inconclusive`. */
export class CategoryRules {
  constructor(private readonly evidence: ReadonlyMap<string | null, CategoryEvidence> = new Map()) {}

  getEvidence(category: string | null): CategoryEvidence {
    return this.evidence.get(category) ?? 'inconclusive';
  }

  /** Null when unknown, which must not be reported as healthy: the category's provisioning may be entirely broken. */
  expectsAccount(category: string | null): boolean | null {
    return EXPECTS_ACCOUNT[this.getEvidence(category)];
  }

  /** Whether the category is another product. Customers cannot write this evidence, so a cutoff may rest on it. */
  isOtherProduct(category: string | null): boolean {
    const evidence = this.getEvidence(category);
    return evidence === 'listed_as_other' || evidence === 'template_for_other_vpn';
  }
}

/** The id shared by a bundle and its child services, any of which may own the account. */
export function getBundleId(service: { user_service_id: number; parent: number | null }): number {
  return service.parent ?? service.user_service_id;
}

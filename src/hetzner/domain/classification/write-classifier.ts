import { Injectable } from '@nestjs/common';
import type { Subject } from '../../../plan/index.js';
import type { SubjectEffects } from '../../../plan/policy/build-effects.js';
import type { ReadContext } from '../../../toolkit/index.js';
import { FirewallRepository } from '../../api/firewall.repository.js';
import { ImageRepository } from '../../api/image.repository.js';
import { LoadBalancerRepository } from '../../api/load-balancer.repository.js';
import { PrimaryIpRepository } from '../../api/primary-ip.repository.js';
import type { Classification, InspectionContext } from './classification.js';
import { SelectorSyntaxError } from './label-selector.js';

@Injectable()
export class WriteClassifier {
  private readonly repositories: InspectionContext['repositories'];

  constructor(
    firewalls: FirewallRepository,
    images: ImageRepository,
    loadBalancers: LoadBalancerRepository,
    primaryIps: PrimaryIpRepository,
  ) {
    this.repositories = { firewalls, images, loadBalancers, primaryIps };
  }

  /** The effects of one request on `target` and on other resources. Unaffected subjects are omitted. */
  async classifyWrite(
    { rules, inspect }: Classification,
    target: Subject,
    write: Omit<InspectionContext, 'repositories'>,
    context: ReadContext,
  ): Promise<SubjectEffects[]> {
    const descriptions = rules.flatMap(({ when, ...effects }) => ((when?.(write) ?? true) ? effects : []));
    const createUnpredictable = (unpredictable: string): SubjectEffects[] => [
      { subject: target, descriptions: [{ unpredictable }] },
    ];
    const inspection = inspect?.({ ...write, repositories: this.repositories }).catch((error: unknown) => {
      if (!(error instanceof SelectorSyntaxError)) throw error;
      return createUnpredictable('A label selector of a firewall or load balancer could not be parsed.');
    });
    const indirect = inspection
      ? ((await context.readSource('the effects on other resources', inspection)).value ??
        createUnpredictable(
          'The firewalls, load balancers, addresses or image that decide its effects could not be read.',
        ))
      : [];
    return [{ subject: target, descriptions }, ...indirect].filter((entry) => entry.descriptions.length > 0);
  }
}

import { Global, Module } from '@nestjs/common';
import { AccountNaming } from '../../read-model/index.js';
import { RemnaModule } from '../../remna/remna.module.js';
import { InstallationDirectory } from '../../shm/domain/installation/installation-directory.js';
import { ShmModule } from '../../shm/shm.module.js';
import { CustomerDirectory } from '../../toolkit/customer-scope.js';
import { AccountNamingProvider } from './link/account-naming.provider.js';
import { CategoryClassifier } from './link/category-classifier.js';
import { LearnedInstallationDirectory } from './link/learned-installation-directory.js';
import { NamingSchemeDetector } from './link/naming-scheme-detector.js';
import { OwnAccountFinder } from './link/own-account-finder.js';
import { OwnershipVerifier } from './link/ownership-verifier.js';
import { PrefixResolver } from './link/prefix-resolver.js';
import { ServiceLinkResolver } from './link/service-link-resolver.js';
import { StorageLayoutDetector } from './link/storage-layout-detector.js';
import { StoredLinkRepository } from './link/stored-link.repository.js';
import { TemplateTargetReader } from './link/template-target-reader.js';
import { ClientFinder } from './lookup/client-finder.js';
import { ClientResolver } from './lookup/client-resolver.js';
import { CrossSystemCustomerDirectory } from './lookup/cross-system-customer-directory.js';
import { PanelLookup } from './lookup/panel-lookup.js';
import { ScopedLookup } from './lookup/scoped-lookup.js';
import { ClientOverviewReader } from './overview/client-overview-reader.js';
import { ClientOverviewTool } from './tools/client-overview.tool.js';
import { ClientResolveTool } from './tools/client-resolve.tool.js';

const EXPORTED_SERVICES = [
  CategoryClassifier,
  ClientFinder,
  NamingSchemeDetector,
  OwnershipVerifier,
  PrefixResolver,
  ServiceLinkResolver,
  StorageLayoutDetector,
  StoredLinkRepository,
];

/** Global, because lower layers inject its directories. */
@Global()
@Module({
  imports: [ShmModule, RemnaModule],
  providers: [
    ...EXPORTED_SERVICES,
    { provide: AccountNaming, useClass: AccountNamingProvider },
    { provide: CustomerDirectory, useClass: CrossSystemCustomerDirectory },
    { provide: InstallationDirectory, useClass: LearnedInstallationDirectory },
    ClientOverviewReader,
    ClientResolver,
    OwnAccountFinder,
    PanelLookup,
    ScopedLookup,
    TemplateTargetReader,
    ClientOverviewTool,
    ClientResolveTool,
  ],
  exports: [...EXPORTED_SERVICES, AccountNaming, CustomerDirectory, InstallationDirectory],
})
export class IdentityModule {}

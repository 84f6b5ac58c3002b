import { type DynamicModule, Module } from '@nestjs/common';
import { APP_GUARD } from '@nestjs/core';
import { GraphQLModule } from '@nestjs/graphql';
import { MercuriusDriver, type MercuriusDriverConfig } from '@nestjs/mercurius';
import type { Database } from '../../libs/db/sql.js';
import { storeAccessLog } from '../../libs/queries/access-log.js';
import { observeWaits } from '../../libs/queries/stats/metrics.js';
import { DATABASE, LOGGER } from '../../libs/runtime/tokens.js';
import { createAuthenticator } from './access/authenticator.js';
import { AUTHENTICATOR } from './access/caller.js';
import { AccessGuard } from './access/access.guard.js';
import { AccessRecorder } from './access/recorder.js';
import { SignInSettings } from './access/sign-in.js';
import { storeAdmin } from './admin/store-admin.js';
import { QueryService } from './query.service.js';
import { graphqlConfig } from './graphql/config.js';
import { FeedResolver, resolverFor } from './graphql/resolvers.js';
import { WebController } from './http/web.controller.js';
import { McpController } from './mcp/mcp.controller.js';
import { ACCESS_LOG, ADMIN, API_OPTIONS, type ApiOptions, QUERIES } from './options.js';
import { CheckController } from './policy/check.controller.js';
import { CheckResolver } from './policy/check.resolver.js';
import { CheckService } from './policy/check.service.js';
import { ALL_QUERIES, storeQueries } from './queries/store.js';
import { AboutController } from './rest/about.controller.js';
import { FitController } from './rest/fit.controller.js';
import { controllerFor } from './rest/query.controller.js';
import { Responder } from './rest/responder.js';
import { Streams } from './streams.js';
import { adminControllerFor } from './admin/admin.controller.js';
import { ADMIN_COMMANDS } from './admin/commands.js';
import { AdminService } from './admin/admin.service.js';
import { UploadController } from './uploads/upload.controller.js';
import { UploadService } from './uploads/upload.service.js';

@Module({
  imports: [
    GraphQLModule.forRootAsync<MercuriusDriverConfig>({
      driver: MercuriusDriver,
      inject: [LOGGER],
      useFactory: graphqlConfig,
    }),
  ],
  controllers: [
    AboutController,
    ...ALL_QUERIES.map(controllerFor),
    ...ADMIN_COMMANDS.map(adminControllerFor),
    FitController,
    CheckController,
    UploadController,
    McpController,
    WebController,
  ],
  providers: [
    {
      provide: QUERIES,
      inject: [DATABASE, API_OPTIONS],
      useFactory: (db: Database, options: ApiOptions) => storeQueries(db.forQuestions(), options),
    },
    { provide: ADMIN, inject: [DATABASE, API_OPTIONS], useFactory: storeAdmin },
    { provide: ACCESS_LOG, inject: [DATABASE], useFactory: storeAccessLog },
    { provide: 'wait gauges', inject: [DATABASE], useFactory: observeWaits },
    { provide: AUTHENTICATOR, inject: [API_OPTIONS, QUERIES, LOGGER], useFactory: createAuthenticator },
    { provide: APP_GUARD, useExisting: AccessGuard },
    AccessGuard,
    AccessRecorder,
    SignInSettings,
    QueryService,
    AdminService,
    UploadService,
    Responder,
    Streams,
    CheckService,
    CheckResolver,
    FeedResolver,
    ...ALL_QUERIES.map(resolverFor),
  ],
})
export class ApiModule {
  static register(options: ApiOptions): DynamicModule {
    return { module: ApiModule, providers: [{ provide: API_OPTIONS, useValue: options }] };
  }
}

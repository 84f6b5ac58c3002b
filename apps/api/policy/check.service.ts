import { Inject, Injectable } from '@nestjs/common';
import type { Attested } from '../../../libs/domain/attestation/model.js';
import type { CheckResult, Policy } from '../../../libs/domain/policy/model.js';
import type { CheckParameters } from '../../../libs/queries/policy/check.js';
import type { Visit } from '../access/caller.js';
import { QUERIES } from '../options.js';
import type { Queries } from '../queries/store.js';
import { QueryService } from '../query.service.js';
import { policiesIn } from './operation.js';

/** For REST and GraphQL alike. The access log gets the policies' names and namespaces. */
@Injectable()
export class CheckService {
  constructor(
    @Inject(QUERIES) private readonly queries: Queries,
    @Inject(QueryService) private readonly queryService: QueryService,
  ) {}

  check(visit: Visit, text: Uint8Array, params: CheckParameters): Promise<CheckResult> {
    return this.run('check', visit, text, params, (policies) =>
      this.queries.check(visit.caller.access, policies, params, visit.hungUp),
    );
  }

  /** It is logged as an export. */
  attest(visit: Visit, text: Uint8Array, params: CheckParameters): Promise<Attested> {
    return this.run('attest', visit, text, params, (policies) =>
      this.queries.attest(visit.caller.access, policies, params, visit.hungUp),
    );
  }

  private async run<Answer>(
    name: 'check' | 'attest',
    visit: Visit,
    text: Uint8Array,
    params: CheckParameters,
    answer: (policies: Policy[]) => Promise<Answer>,
  ): Promise<Answer> {
    const policies = await policiesIn(text);
    const logged = {
      ...params,
      policies: policies.map(({ metadata }) => metadata.name),
      namespaces: [...new Set(policies.flatMap(({ spec }) => spec.namespaces))],
    };
    const measured = (): Promise<Answer> => this.queryService.measure(name, () => answer(policies), visit.hungUp);
    return this.queryService.logged(name, visit, logged, measured, name === 'attest');
  }
}

import type { Database } from '../../../libs/db/sql.js';
import type { Attested } from '../../../libs/domain/attestation/model.js';
import type { FitAnswer } from '../../../libs/domain/explanation/responses.js';
import type { CheckResult, Policy } from '../../../libs/domain/policy/model.js';
import type { Access } from '../../../libs/domain/responses.js';
import { attest } from '../../../libs/evidence/attest.js';
import { CheckpointSigner } from '../../../libs/evidence/checkpoint-signer.js';
import { shownTo } from '../../../libs/queries/access.js';
import { namespacesOf } from '../../../libs/queries/clusters.js';
import { readCheck } from '../../../libs/queries/evidence/check.js';
import { type FitParameters, fitProposal } from '../../../libs/queries/explanation/fit.js';
import { findingsByRef } from '../../../libs/queries/findings.js';
import { groupsById } from '../../../libs/queries/groups/rows.js';
import { checkNames, withUnknownNames } from '../../../libs/queries/names.js';
import { podsByRef } from '../../../libs/queries/pods.js';
import { type CheckParameters, checkPolicies } from '../../../libs/queries/policy/check.js';
import type { ParametersOf, Query } from '../../../libs/queries/query.js';
import { timelinesByRef } from '../../../libs/queries/timelines.js';
import { VERSION } from '../../../libs/runtime/version.js';
import { MAX_MANIFEST_BYTES } from '../limits.js';
import type { Values } from '../parse.js';
import { building } from './building.js';
import type { EvidenceContext } from './context.js';
import * as registry from './index.js';

type Registered = (typeof registry)[keyof typeof registry];

export type AnyQuery = Query<Registered['name'], Values, object, EvidenceContext>;

export const ALL_QUERIES = Object.values(registry) as readonly AnyQuery[];

type Handlers = {
  [One in Registered as One['name']]: (
    access: Access,
    params: ParametersOf<One>,
    hungUp?: AbortSignal,
  ) => ReturnType<One['handler']>;
};

/** What holds for every query is put around each here, so that a new one cannot be left out. */
async function runGuarded(query: AnyQuery, context: EvidenceContext, params: Values): Promise<object> {
  const { sql, access } = context;
  checkNames(params);
  const response = await query.handler(context, params);
  const shown = query.conceal?.(access, response) ?? shownTo(access, response, params.cluster as string | undefined);
  return query.names ? withUnknownNames(sql, access, query.names, params, shown as never) : shown;
}

export interface QueryOptions {
  /** The key that signs checkpoints. It is made when one is first needed. */
  keyFile: string;
  poolLabel?: string;
}

/** The batched reads behind GraphQL's nested fields. Each gives its results in the order asked. */
const BATCHED = { podsByRef, timelinesByRef, findingsByRef, groupsById };

type Bound<Read> = Read extends (sql: never, ...args: infer Args) => infer Found ? (...args: Args) => Found : never;

export type Queries = Handlers & { [Name in keyof typeof BATCHED]: Bound<(typeof BATCHED)[Name]> } & {
  namespaces(cluster: string): Promise<string[]>;
  fit(access: Access, manifest: Uint8Array, params: FitParameters, hungUp?: AbortSignal): Promise<FitAnswer>;
  check(
    access: Access,
    policies: readonly Policy[],
    params: CheckParameters,
    hungUp?: AbortSignal,
  ): Promise<CheckResult>;
  attest(access: Access, policies: Policy[], params: CheckParameters, hungUp?: AbortSignal): Promise<Attested>;
};

export function storeQueries(sql: Database, { keyFile, poolLabel }: QueryOptions): Queries {
  const signer = new CheckpointSigner(sql, { keyFile });
  const until = (hungUp?: AbortSignal): Database => (hungUp ? sql.forQuestions(hungUp) : sql);
  const handlers = ALL_QUERIES.map((query) => [
    query.name,
    (access: Access, params: Values, hungUp?: AbortSignal) =>
      runGuarded(query, { sql: until(hungUp), access, poolLabel, signer }, params),
  ]);
  const batched = Object.entries(BATCHED).map(([name, read]) => [
    name,
    async (access: Access, keys: never, limit: number) => shownTo(access, await read(sql, access, keys, limit)),
  ]);
  const bound = Object.fromEntries([...handlers, ...batched]) as Queries;
  return {
    ...bound,
    namespaces: (cluster) => namespacesOf(sql, cluster),
    check: (access, policies, params, hungUp) => checkPolicies({ sql: until(hungUp), access }, policies, params),
    attest: (access, policies, params, hungUp) =>
      building('check', async () =>
        attest(sql, signer, await readCheck(until(hungUp), access, policies, params), VERSION),
      ),
    async fit(access, manifest, params, hungUp) {
      // The file readers load only here, so that other queries do not wait for them.
      const { readProposal } = await import('../../../libs/kube/proposal.js');
      const proposal = await readProposal([manifest], MAX_MANIFEST_BYTES, params.namespace);
      return fitProposal({ sql: until(hungUp), access }, proposal, params);
    },
  };
}

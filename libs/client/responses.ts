import type { TooOld } from '../domain/replay-cutoff.js';
import type { Admin } from '../domain/admin.js';
import type { Attested } from '../domain/attestation/model.js';
import type { FitAnswer } from '../domain/explanation/responses.js';
import type { FileCounts, Found } from '../domain/imports.js';
import type { CheckResult } from '../domain/policy/model.js';
import type { ClusterQuery, PageQuery, Window } from '../domain/responses.js';
import type { Instant } from '../domain/time.js';
import type { Questions } from './routes.js';

/** The responses' schemas are generated from this. */
export interface Operations extends Questions, Admin {
  fit(query: FitQuery): Promise<FitAnswer>;
  check(query: CheckQuery): Promise<CheckResult>;
  attest(query: CheckQuery): Promise<Attested>;
}

export interface CheckQuery extends ClusterQuery, Window {
  /** One or more policies, in YAML or JSON. */
  policy: string;
}

export interface FitQuery extends PageQuery {
  /** YAML or JSON. */
  manifest: string;
  /** For the objects that name none. */
  namespace?: string;
  at?: Instant;
}

export type Acts = Admin;
export type QuestionName = keyof Questions;
export type QueryOf<Name extends QuestionName> = Parameters<Questions[Name]>[1];
export type AnswerOf<Name extends QuestionName> = Awaited<ReturnType<Questions[Name]>>;

/** How the server signs callers in. */
export type AuthMode = 'none' | 'kubernetes' | 'oidc';

/** Who the caller is, and which roles it has. */
export interface Identity {
  /** Null when auth is off. */
  user: string | null;
  auditor: boolean;
  admin: boolean;
}

/** What the server is, and who the caller is. */
export interface Info {
  version: string;
  auth: AuthMode;
  /** Whether the data is the bundled recording. */
  demo: boolean;
  /** Null until a valid token is sent. */
  caller: Identity | null;
}

/** An OpenID provider, and what the page asks of it. */
export interface Provider {
  issuer: string;
  clientId: string;
  /** What the API wants in a token's `aud`. */
  audience: string;
  userClaim: string;
  groupsClaim: string;
  scopes: string[];
  /** Further parameters of the authorization request. */
  parameters: Record<string, string>;
  authorizationEndpoint: string;
  tokenEndpoint: string;
  revocationEndpoint: string | null;
  endSessionEndpoint: string | null;
  idTokenAlgorithms: string[] | null;
  /** Whether its answer to an authorization request has `iss`. */
  namesItself: boolean;
}

/** How a browser signs in at the OpenID provider. */
export interface SignIn {
  /** Null if a browser cannot sign in at a provider. */
  provider: Provider | null;
  /** Why it cannot. */
  problem: string | null;
}

/** A record that could not be read. */
export interface InputProblem {
  /** Its path, in an archive. */
  file?: string;
  /** It is 0 if the problem is with a whole file. */
  line: number;
  message: string;
}

/** What became of an imported file or an audit delivery. */
export interface Receipt {
  cluster: string;
  /** How many were read, whether or not the store had them already. */
  observations: number;
  problemCount: number;
  /** The first hundred. */
  problems: InputProblem[];
  /** Those left out because retention has removed their time. A server that hands them to Kafka cannot tell. */
  tooOld?: TooOld;
  /** Of an archive. */
  files?: FileCounts;
  /** Of an import. */
  found?: Found;
}

/** An error, as RFC 9457 has it. */
export interface Problem {
  type: string;
  title: string;
  status: number;
  detail: string;
  /** Stable, such as `BAD_INPUT` or `NOT_FOUND`. */
  code: string;
}

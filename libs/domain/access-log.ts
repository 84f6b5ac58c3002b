import type { Instant } from './time.js';

export const ACCESS_ACTIONS = ['read', 'export', 'write', 'refused'] as const;
/** What kind of request an access record is about. */
export type AccessAction = (typeof ACCESS_ACTIONS)[number];

/** One thing that a caller asked of the API. */
export interface AccessRecord {
  at: Instant;
  action: AccessAction;
  /** Null if nobody was signed in. */
  user: string | null;
  /** The peer's address, which is the proxy's if there is one. Null in a summary of a flood. */
  address: string | null;
  question: string;
  /** The one that the question named, else the one that reviewed a token with no store-wide role, else null. */
  cluster: string | null;
  /** The parameters as JSON, or the reason for a refusal. */
  detail: string;
  /** More than 1 only where a flood of refusals was summed up. */
  count: number;
}

/** One page of the access log. */
export interface AccessLogPage {
  /** Newest first. */
  items: AccessRecord[];
  nextCursor: string | null;
}

export interface AccessLog {
  append(records: readonly AccessRecord[]): Promise<void>;
}

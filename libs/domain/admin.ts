import type { ClusterQuery } from './responses.js';
import type { Instant } from './time.js';

export const HOLD_KINDS = ['pod', 'group', 'namespace'] as const;
/** What a legal hold is placed on. */
export type HoldKind = (typeof HOLD_KINDS)[number];

export interface HoldQuery extends ClusterQuery {
  kind: HoldKind;
  target: string;
}

export interface NewHoldQuery extends HoldQuery {
  reason?: string;
}

/** The Pod, group or namespace of a legal hold. */
export interface HoldTarget {
  cluster: string;
  kind: HoldKind;
  /** A Pod's uid, a group's id or a namespace's name. */
  target: string;
}

/** What is on record under a hold's target. What is tied to those is kept too. */
export interface HoldCover {
  pods: number;
  groups: number;
}

/** A legal hold that was just placed, and what it covers. */
export interface PlacedHold extends HoldTarget {
  covers: HoldCover;
}

/** A legal hold, which keeps histories from being pruned. */
export interface Hold extends PlacedHold {
  reason: string;
  since: Instant;
}

/** The legal holds in force. */
export interface HoldList {
  items: Hold[];
  nextCursor: string | null;
}

export interface PruneQuery extends ClusterQuery {
  before: Instant;
  dryRun?: boolean;
  /** How far the cutoff must move on from an earlier prune's before the ids of what that one removed go too. */
  keepIdsSeconds?: number;
  /** Without it, `before` must be a day ago or more, and `keepIdsSeconds` a day or more. */
  allowShortRetention?: boolean;
}

/** What a prune removed or, in a dry run, would remove. */
export interface PruneReport {
  before: Instant;
  dryRun: boolean;
  pods: number;
  groups: number;
  nodes: number;
  observations: number;
  /** Those of the access log, which only a prune of the whole store removes. */
  accessRecords: number;
  /** Observations that earlier prunes removed, and whose ids went now. */
  forgotten: number;
  /** How many legal holds were honoured. */
  holds: number;
}

export interface EraseQuery extends ClusterQuery {
  /** An observation's id. */
  id: string;
  reason: string;
  dryRun?: boolean;
}

/** The record that an observation's body was erased. */
export interface Erasure {
  at: Instant;
  /** Null if nobody was signed in, as when it was done on the store itself. */
  user: string | null;
  reason: string;
}

/** What an erasure removed or, in a dry run, would remove. */
export interface ErasureReport {
  id: string;
  dryRun: boolean;
  cluster: string;
  /** The observation's type. The next two name what it was about. */
  type: string;
  namespace: string | null;
  name: string;
  /** The ids of other observations about the same object that hold one of its messages. */
  sameText: string[];
  /** The id of the outline that is recorded in place of an object's last version. */
  remainder: string | null;
  /** How many messages about the same object were set aside with its text in them. It is taken out of those. */
  setAside: number;
}

/** A message that could not be read or stored. */
export interface SetAsideMessage {
  /** Copies of one message share it. */
  id: string;
  at: Instant;
  /** The topic, or `direct` for what came without Kafka. */
  source: string;
  partition: number;
  offset: number;
  /** Null if it does not say. */
  cluster: string | null;
  cause: string;
  /** Its first 500 bytes. */
  text: string;
}

/** The dead letters. */
export interface SetAsideList {
  /** The oldest thousand. */
  items: SetAsideMessage[];
  total: number;
}

export interface DismissQuery extends ClusterQuery {
  id: string;
  reason: string;
}

/** What became of a dead letter that was given up. */
export interface Dismissal {
  id: string;
  /** How many copies there were. */
  messages: number;
  /** It told of an object of a cluster on record, so answers about its time keep an `Erased` gap. */
  leavesGap: boolean;
}

/** What a rebuild derived again, and what it changed. */
export interface RebuildReport {
  observations: number;
  /** The rows of derived tables that did not follow from them. */
  corrected: number;
  /** The objects that could not be derived. Each waits under the gap `NotDerived`. */
  underived: number;
}

/** Something that differs from what the ledger recorded. */
export interface Tampering {
  change: 'changed' | 'removed' | 'inserted' | 'reordered';
  /** A table, a saved checkpoint, or a part of a bundle. */
  where: string;
  message: string;
}

/** Whether the record is as the ledger says. */
export interface Verification {
  /** `unproven`: nothing is wrong, but no trusted key vouches for it. */
  result: 'intact' | 'tampered' | 'unproven';
  problems: Tampering[];
  /** How many more there were. */
  problemsLeftOut: number;
  /** What was checked, and what could not be. */
  notes: string[];
}

/** The admin commands, which act on a store where a query only reads it. The API client has the same methods. */
export interface Admin {
  addHold(query: NewHoldQuery): Promise<PlacedHold>;
  releaseHold(query: HoldQuery): Promise<HoldTarget>;
  prune(query: PruneQuery, options?: { signal?: AbortSignal }): Promise<PruneReport>;
  erase(query: EraseQuery, options?: { signal?: AbortSignal; user?: string | null }): Promise<ErasureReport>;
  dismiss(query: DismissQuery, options?: { signal?: AbortSignal; user?: string | null }): Promise<Dismissal>;
  rebuild(query: ClusterQuery): Promise<RebuildReport>;
  verify(query: ClusterQuery): Promise<Verification>;
}

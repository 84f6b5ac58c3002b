import type { Gap } from './coverage/model.js';
import type { Finding } from './finding.js';
import type { Group } from './group/responses.js';
import type { NodeState } from './node/model.js';
import type { ListedEntry } from './responses.js';

export const FEED_TYPES = ['entry', 'finding', 'group', 'node', 'gap'] as const;

/** What an item of the feed is about. */
export type FeedType = (typeof FEED_TYPES)[number];

/** Something is `withdrawn` if the record no longer bears it out, and `pruned` if it was true and retention took it. */
export type FeedChange = 'new' | 'revised' | 'withdrawn' | 'pruned';

export const isRemoval = (change: FeedChange): boolean => change === 'withdrawn' || change === 'pruned';

/** A node's last known state. */
export interface FeedNode extends NodeState {
  cluster: string;
}

/** One change. The field that `type` names has the thing as it stands now, unless it was withdrawn or pruned. */
export interface FeedItem {
  /** Resume from here to get what follows. */
  cursor: string;
  /** `pruned` is a removal by retention, which an archive may ignore. */
  change: 'new' | 'revised' | 'withdrawn' | 'pruned';
  id: string;
  entry: ListedEntry | null;
  type: FeedType;
  finding: Finding | null;
  group: Group | null;
  node: FeedNode | null;
  gap: Gap | null;
}

/** A stretch of the feed. */
export interface FeedPage {
  items: FeedItem[];
  /** Always set: ask again from here. The cursor `latest` skips the past. */
  nextCursor: string;
  /** Whether to ask again at once. It can be true of a page without items. */
  more: boolean;
}

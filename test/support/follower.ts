import type { Queries } from '../../apps/api/queries/store.js';
import type { FeedQuery } from '../../libs/client/api.js';
import { FEED_TYPES, type FeedItem, type FeedType } from '../../libs/domain/feed.js';
import type { Access } from '../../libs/domain/responses.js';
import { allPages } from './asking.js';

/** The reasons that a query works out, and that are not in the record. */
const OF_A_QUERY = ['NotProcessed', 'Restricted', 'NeverRecorded'];

/** A group's figures that are measured when it is read, and so change without a word in the feed. */
const unmeasured = ({ queueLatencySeconds, timeInState, idle, lastSeenAt, preemptionsCaused, ...group }: any) => group;

const inOrder = (things: unknown[]): string[] => things.map((thing) => JSON.stringify(thing)).sort();

/** Keeps a copy of every type by the feed alone, as docs/api.md tells a program to. */
export class Follower {
  readonly heard: FeedItem[] = [];
  private readonly copy = new Map<string, FeedItem>();
  private cursor: string | undefined;

  constructor(
    private readonly ask: Queries,
    private readonly access: Access,
    private readonly place: { cluster?: string; namespace?: string },
    private readonly paging: Pick<FeedQuery, 'limit' | 'cursor'> = {},
  ) {
    this.cursor = paging.cursor;
  }

  /** Gives what was new to it. */
  async catchUp(): Promise<FeedItem[]> {
    const from = this.heard.length;
    for (let more = true; more;) {
      const query = { ...this.place, ...this.paging, types: [...FEED_TYPES], cursor: this.cursor };
      const page = await this.ask.feed(this.access, query);
      for (const item of page.items) {
        this.heard.push(item);
        if (item[item.type]) this.copy.set(item.type + item.id, item);
        else this.copy.delete(item.type + item.id);
      }
      ({ more, nextCursor: this.cursor } = page);
    }
    return this.heard.slice(from);
  }

  get held(): Record<FeedType, string[]> {
    const all = (type: FeedType): any[] => [...this.copy.values()].flatMap((item): any => item[type] ?? []);
    return {
      entry: inOrder(all('entry')),
      finding: inOrder(all('finding')),
      group: inOrder(all('group').map(unmeasured)),
      node: inOrder(all('node').filter(({ removed }) => !removed)),
      gap: inOrder(all('gap').map(({ resource, from, to, reason }) => [resource, from, to, reason])),
    };
  }

  /** The same, from the routes that list them. */
  async listed(): Promise<Record<FeedType, string[]>> {
    const { ask, access, place } = this;
    const all = async (name: 'entries' | 'findings' | 'groups' | 'nodes'): Promise<any[]> =>
      (await allPages((cursor) => ask[name](access, { ...place, cursor, limit: 1000 }) as Promise<any>)).flatMap(
        ({ items }) => items,
      );
    const nodes = place.namespace ? [] : (await all('nodes')).filter(({ onRecord, since }) => onRecord && since);
    const gaps = (await ask.coverage(access, place)).gaps.filter(({ reason }) => !OF_A_QUERY.includes(reason));
    return {
      entry: inOrder(await all('entries')),
      finding: inOrder(await all('findings')),
      group: inOrder((await all('groups')).map(unmeasured)),
      node: inOrder(nodes.map(({ onRecord, requested, requestedByOthers, pods, ...state }) => state)),
      gap: inOrder(gaps.map(({ resource, from, to, reason }) => [resource, from, to, reason])),
    };
  }
}
